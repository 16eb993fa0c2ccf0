name = "ZoomNet"
model = dict(
    type="Segmentor",
    input_size=576,  # the largest of the three scales: 576, 384 and 192
    backbone=dict(type="ZoomBackbone", backbone=dict(type="TimmBackbone", name="resnet50.tv_in1k")),
    head=dict(type="MixingHead"),
    losses=dict(bce=dict(type="BCELoss"), uncertainty=dict(type="UncertaintyAwareLoss")),
)
