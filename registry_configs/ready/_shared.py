# Both models have these encoders, input size, pipeline and views, so one feature cache serves both.
_base_ = ["../_base_/datasets/standard.py"]

schedule = "cpu"
model = dict(
    input_size=448,
    backbone=dict(
        type="JoinedBackbone",
        backbones=[
            dict(type="DinoV2Backbone", variant="base", blocks=[5, 7, 9, 11]),
            dict(type="Sam2Backbone", variant="hiera_tiny"),
        ],
    ),
    frozen=["backbone"],
    head=dict(type="PrototypeHead", sharpness=2.0),
    losses=dict(
        structure=dict(
            type="StructureLoss", outputs=dict(prediction=1.0, coarse=0.5), weighted_bce=True
        )
    ),
)
train_pipeline = [
    dict(type="RandomFlip", horizontal=0.75, vertical=0.15),
    dict(type="QuarterTurn", probability=0.25),
    dict(type="RandomCrop", smallest=0.6),
    dict(
        type="Enhance",
        brightness=(0.7, 1.3),
        contrast=(0.7, 1.3),
        colour=(0.5, 1.5),
        sharpness=(0.5, 1.5),
    ),
]
train_dataloader = dict(batch_size=8, views=2)
optim_wrapper = dict(
    optimizer=dict(type="AdamW", lr=3e-3, weight_decay=0.05), clip_grad=dict(max_norm=1.0)
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.1, by_epoch=False, end=30),
    dict(type="CosineAnnealingLR", by_epoch=False),
]
