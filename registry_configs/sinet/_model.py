name = "SINet"
model = dict(
    type="Segmentor",
    input_size=352,
    backbone=dict(type="TimmBackbone", name="resnet50.tv_in1k"),
    neck=[
        dict(type="SearchNeck"),
        dict(type="RerunStages", name="resnet50.tv_in1k"),
        dict(type="TextureNeck", levels=3, width=32),
    ],
    head=dict(type="PartialDecoderHead"),
    losses=dict(bce=dict(type="BCELoss")),
    min_max=True,
)
