_base_ = "sinetv2_paper.py"

train_dataloader = dict(batch_size=18)
param_scheduler = [dict(type="StepLR", step_size=30, gamma=0.1)]
train_cfg = dict(max_epochs=100)
