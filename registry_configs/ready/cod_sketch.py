_base_ = ["_shared.py"]

name = "cod-sketch"
model = dict(
    type="InteractiveSegmentor",
    input_size=896,
    backbone=dict(
        backbones=[
            dict(type="DinoV2Backbone", variant="base", blocks=[5, 7, 9, 11], input_size=448),
            dict(type="Sam2Backbone", variant="hiera_tiny"),
        ]
    ),
    prompt_encoder=dict(type="SamProposal", encoder=dict(type="MarkDistances", stride=8)),
    head=dict(finest_stride=8, sharpness=1.5),
    polygons=0.15,
)
train_prompts = [
    *["train-blind"] * 3,
    "hand",
    dict(name="hand", roughness=(0.1, 0.8)),
    "rough",
    *["click"] * 4,
]
train_prompt_types = [*["sketch"] * 4, "box", "scribble", "point"]
train_cfg = dict(max_epochs=8)
runtime = dict(feature_cache_gb=30)  # the training views take 24 GB in float32
