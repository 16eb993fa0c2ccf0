# Minutes on two cores, for a small backbone and a few hundred images.
schedule = "cpu"
train_pipeline = [
    dict(type="RandomFlip"),
    dict(type="RandomCrop", smallest=0.7),
    dict(type="RandomRotate", degrees=15, probability=0.2),
    dict(type="Enhance", brightness=(0.7, 1.3), contrast=(0.7, 1.3), colour=(0.5, 1.5)),
]
train_dataloader = dict(batch_size=8)
optim_wrapper = dict(
    optimizer=dict(type="AdamW", lr=1e-3, weight_decay=1e-4),
    paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.3))),
    clip_grad=dict(type="value", clip_value=0.5),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.1, by_epoch=False, end=20),
    dict(type="CosineAnnealingLR", by_epoch=False),
]
train_cfg = dict(max_epochs=20)
