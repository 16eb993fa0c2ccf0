_base_ = ["_drawn.py", "../_base_/datasets/standard.py", "../_base_/schedules/frozen_cpu.py"]

name = "SAM with a ResNet (SAM 2.1-tiny)"
model = dict(
    input_size=512,
    backbone=dict(type="Sam2Backbone", variant="hiera_tiny"),
    prompt_encoder=dict(width=64, shrink=2, distance=True),
)
train_cfg = dict(max_epochs=20)
