# SAM with a ResNet in place of its prompt encoder.
name = "SAM"
model = dict(
    type="Segmentor",
    input_size=1024,
    backbone=dict(type="SamBackbone", variant="vit_h"),
    prompt_encoder=dict(type="SketchEncoder", distance=False),
    head=dict(type="SamHead"),
    losses=dict(bce=dict(type="BCELoss", weight=2.0), dice=dict(type="DiceLoss", weight=5.0)),
    frozen=["backbone"],
)
