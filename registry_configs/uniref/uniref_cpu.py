_base_ = ["_model.py", "../_base_/datasets/standard.py", "../_base_/schedules/frozen_cpu.py"]

name = "UniRef++ (SAM 2.1-tiny)"
model = dict(
    input_size=512,
    backbone=dict(type="Sam2Backbone", variant="hiera_tiny"),
    prompt_encoder=dict(width=64, shrink=2, distance=True),
    neck=dict(heads=2, head_width=32, dropout=0.0),
)
train_cfg = dict(max_epochs=20)
