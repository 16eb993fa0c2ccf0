_base_ = ["_model.py", "../_base_/datasets/standard.py"]

schedule = "paper"
train_pipeline = [
    dict(type="RandomFlip"),
    dict(
        type="Enhance",
        brightness=(0.9, 1.1),
        contrast=(0.9, 1.1),
        colour=(0.9, 1.1),
        sharpness=(1, 1),
    ),
]
train_dataloader = dict(batch_size=16)
optim_wrapper = dict(
    optimizer=dict(type="SGD", lr=1e-3, momentum=0.9, weight_decay=5e-4),
    paramwise_cfg=dict(custom_keys=dict(bias=dict(lr_mult=2, decay_mult=0))),
)
param_scheduler = [dict(type="PolyLR", power=0.9, by_epoch=False)]
train_cfg = dict(max_epochs=45)
