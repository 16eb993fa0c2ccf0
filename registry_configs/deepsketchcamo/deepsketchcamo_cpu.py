# The adapters do not train, and are left out: SAM 2.1-tiny is frozen, so its features are cached.
_base_ = ["_model.py", "../_base_/datasets/standard.py"]

name = "DeepSketchCamo (SAM 2.1-tiny)"
schedule = "cpu"
model = dict(
    input_size=512,
    backbone=dict(type="Sam2Backbone", variant="hiera_tiny"),
    # With SAM's own reading of the marks as hints, training starts from sam2-tiny's masks.
    prompt_encoder=dict(
        width=64, shrink=2, distance=True, hints=dict(type="SamPromptEncoder", prior=35)
    ),
    neck=dict(heads=2, head_width=32, dropout=0.0),
    head=dict(sharpness=1.5),
    frozen=["backbone", "prompt_encoder.hints"],
    frozen_norm=True,
)
train_prompts = [dict(name="hand", roughness=(0.05, 1.0)), "careful", "rough", "click"]
train_dataloader = dict(batch_size=4, views=1)
optim_wrapper = dict(
    optimizer=dict(type="AdamW", lr=5e-4, weight_decay=0.05),
    paramwise_cfg=dict(custom_keys=dict(head=dict(lr_mult=0.2), resnet=dict(lr_mult=0.2))),
    clip_grad=dict(max_norm=1.0),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.1, by_epoch=False, end=20),
    dict(type="CosineAnnealingLR", by_epoch=False),
]
train_cfg = dict(max_epochs=4)
