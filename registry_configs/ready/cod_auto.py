_base_ = ["_shared.py"]

name = "cod-auto"
train_cfg = dict(max_epochs=12)
