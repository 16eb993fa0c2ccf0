model = dict(
    type="Segmentor",
    input_size=352,
    backbone=dict(type="TimmBackbone"),
    head=dict(type="mmseg.UPerHead", channels=512, norm_cfg=dict(type="BN")),
    losses=dict(cross_entropy=dict(type="mmseg.CrossEntropyLoss", use_sigmoid=True)),
)
