model = dict(
    type="Segmentor",
    input_size=352,
    backbone=dict(type="MiTBackbone", size="b2"),
    head=dict(type="mmseg.SegformerHead", channels=256, norm_cfg=dict(type="BN")),
    losses=dict(cross_entropy=dict(type="mmseg.CrossEntropyLoss", use_sigmoid=True)),
)
