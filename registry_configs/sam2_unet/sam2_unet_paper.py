_base_ = ["_model.py", "../_base_/datasets/standard.py"]

schedule = "paper"
train_pipeline = [dict(type="RandomFlip", horizontal=0.5, vertical=0.5)]
train_dataloader = dict(batch_size=12)
optim_wrapper = dict(optimizer=dict(type="AdamW", lr=1e-3, weight_decay=5e-4))
param_scheduler = [dict(type="CosineAnnealingLR", eta_min=1e-7)]
train_cfg = dict(max_epochs=20)
