# The adapters train alone first, and then with everything else.
_base_ = [
    "_model.py",
    "../_base_/datasets/standard.py",
    "../_base_/schedules/deepsketchcamo_paper.py",
]

runtime = dict(activation_checkpointing=True)
_as_sam_adapter = dict(
    model=dict(
        prompt_encoder=None,
        neck=None,
        losses=dict(
            bce=dict(weight=1.0), dice=None, focal=None, boundary=None, iou=dict(type="IoULoss")
        ),
        frozen=["backbone.encoder"],
    ),
    train_dataloader=dict(batch_size=8, accumulation=1),
    optim_wrapper=dict(optimizer=dict(weight_decay=0.01), clip_grad=None),
    param_scheduler=[dict(type="CosineAnnealingLR", eta_min=1e-7)],
    train_cfg=dict(max_epochs=20),
)
stages = [_as_sam_adapter, dict()]
