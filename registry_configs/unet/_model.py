name = "UNet"
model = dict(
    type="Segmentor",
    input_size=352,
    backbone=dict(type="mmseg.UNet", base_channels=64),
    head=dict(
        type="mmseg.FCNHead", channels=64, num_convs=1, concat_input=False, norm_cfg=dict(type="BN")
    ),
    losses=dict(cross_entropy=dict(type="mmseg.CrossEntropyLoss", use_sigmoid=True)),
)
