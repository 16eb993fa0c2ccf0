_base_ = ["_model.py", "../_base_/datasets/standard.py"]

schedule = "paper"
train_pipeline = []
train_dataloader = dict(batch_size=36)
optim_wrapper = dict(optimizer=dict(type="Adam", lr=1e-4))
# The authors' code multiplies the rate by 0.1 in every epoch from the 30th.
param_scheduler = [dict(type="MultiStepLR", milestones=list(range(29, 39)), gamma=0.1)]
train_cfg = dict(max_epochs=39)
