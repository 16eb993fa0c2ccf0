name = "FPN"
model = dict(
    type="Segmentor",
    input_size=352,
    backbone=dict(type="TimmBackbone", name="resnet50.a1_in1k", out_indices=[1, 2, 3, 4]),
    neck=dict(type="mmseg.FPN", out_channels=256),
    head=dict(type="mmseg.FPNHead", channels=128, norm_cfg=dict(type="BN")),
    losses=dict(cross_entropy=dict(type="mmseg.CrossEntropyLoss", use_sigmoid=True)),
)
