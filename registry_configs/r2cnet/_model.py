name = "R2CNet"
model = dict(
    type="Segmentor",
    input_size=352,
    backbone=dict(type="TimmBackbone", name="resnet50.tv_in1k"),
    prompt_encoder=dict(type="PooledEncoder"),
    neck=dict(type="ConvNeck", widths=[64, 64, 64]),
    head=dict(type="ReferenceHead"),
    losses=dict(
        structure=dict(type="StructureLoss", outputs=["prediction"]),
        scales=dict(type="StructureLoss", outputs=["scale_1", "scale_2", "scale_3"], weight=1 / 3),
    ),
    min_max=True,
)
train_prompts = "hand"
