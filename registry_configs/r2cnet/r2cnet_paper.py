_base_ = ["_model.py", "../_base_/datasets/standard.py", "../_base_/schedules/sinetv2_paper.py"]

train_dataloader = dict(batch_size=32)
optim_wrapper = dict(
    optimizer=dict(lr=5e-4), paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.1)))
)
param_scheduler = [dict(type="CosineAnnealingLR", T_max=100)]
train_cfg = dict(max_epochs=54)
