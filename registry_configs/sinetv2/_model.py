name = "SINetV2"
model = dict(
    type="Segmentor",
    input_size=352,
    backbone=dict(type="TimmBackbone", name="res2net50d.in1k"),
    neck=dict(type="TextureNeck", levels=3, width=32),
    head=dict(type="GroupReversalHead"),
    losses=dict(structure=dict(type="StructureLoss")),
    min_max=True,
)
