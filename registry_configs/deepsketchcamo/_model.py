name = "DeepSketchCamo"
model = dict(
    type="Segmentor",
    input_size=1024,
    backbone=dict(type="SamBackbone", variant="vit_h", adapters=True),
    prompt_encoder=dict(type="SketchEncoder", distance=False),
    neck=dict(type="SketchFusion"),
    head=dict(type="SamHead"),
    losses=dict(
        bce=dict(type="BCELoss", weight=2.0),
        dice=dict(type="DiceLoss", weight=5.0),
        focal=dict(type="AdaptiveFocalLoss", weight=5e-4, theta=0.5),
        boundary=dict(type="BoundaryLoss", weight=1.0, theta1=3, theta2=3),
    ),
)
