name = "SAM-Adapter"
model = dict(
    type="Segmentor",
    input_size=1024,
    backbone=dict(type="SamBackbone", variant="vit_h", adapters=True),
    head=dict(type="SamHead"),
    losses=dict(bce=dict(type="BCELoss"), iou=dict(type="IoULoss")),
    frozen=["backbone.encoder"],
)
