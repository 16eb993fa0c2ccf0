name = "EVP"
model = dict(
    type="Segmentor",
    input_size=352,
    backbone=dict(type="MiTBackbone", size="b4", adapters=True),
    head=dict(type="AllMLPHead", width=768),
    losses=dict(bce=dict(type="BCELoss"), iou=dict(type="IoULoss")),
)
