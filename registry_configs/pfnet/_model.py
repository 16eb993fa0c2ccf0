name = "PFNet"
model = dict(
    type="Segmentor",
    input_size=416,
    backbone=dict(type="TimmBackbone", name="resnet50.tv_in1k"),
    neck=dict(type="ConvNeck", widths=[64, 128, 256, 512], kernel=3, bias=True),
    head=dict(type="FocusHead"),
    losses=dict(
        bce=dict(type="BCELoss", outputs=["position"]),
        iou=dict(type="IoULoss", outputs=["position"]),
        structure=dict(
            type="StructureLoss", outputs=dict(focus_1=1, focus_2=2, prediction=4), smooth=0
        ),
    ),
)
