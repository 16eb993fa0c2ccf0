# One schedule for the three `cpu` configs. Three decoders at stride 4 cost more than the backbone.
_base_ = ["../_base_/datasets/standard.py", "../_base_/schedules/cpu.py"]

train_cfg = dict(max_epochs=8)
