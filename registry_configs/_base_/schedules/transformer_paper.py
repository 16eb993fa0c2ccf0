# SINetV2's data recipe, with the optimiser that mmsegmentation gives Swin and SegFormer.
_base_ = "sinetv2_paper.py"

train_dataloader = dict(batch_size=16)
optim_wrapper = dict(
    optimizer=dict(type="AdamW", lr=6e-5, weight_decay=0.01),
    paramwise_cfg=dict(norm_decay_mult=0.0),
    clip_grad=None,
)
param_scheduler = [
    dict(type="LinearLR", start_factor=1e-6, by_epoch=False, end=1500),
    dict(type="PolyLR", power=1.0, by_epoch=False),
]
