name = "SAM2-UNet"
model = dict(
    type="Segmentor",
    input_size=352,
    backbone=dict(type="AdaptedHieraBackbone", variant="hiera_large"),
    neck=dict(type="TextureNeck", levels=4, width=64),
    head=dict(type="UNetHead", width=64),
    losses=dict(structure=dict(type="StructureLoss")),
    min_max=True,
)
