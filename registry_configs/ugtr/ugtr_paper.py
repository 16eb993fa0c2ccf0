_base_ = ["_model.py", "../_base_/datasets/standard.py"]

schedule = "paper"
train_pipeline = [
    dict(type="RandomRotate", degrees=90, probability=0.5),
    dict(type="Blur", probability=0.5, size=5),
    dict(type="RandomFlip", horizontal=0.5, vertical=0.5),
]
train_dataloader = dict(batch_size=20)
# So low a rate suits losses that are summed over 20 x 473 x 473 pixels.
optim_wrapper = dict(
    optimizer=dict(type="SGD", lr=1e-8, momentum=0.9, weight_decay=1e-4),
    paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.1))),
)
param_scheduler = [dict(type="PolyLR", power=0.9, by_epoch=False)]
train_cfg = dict(max_epochs=1000)
