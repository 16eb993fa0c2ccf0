_base_ = ["_model.py", "../_base_/datasets/standard.py", "../_base_/schedules/cpu.py"]

name = "FPN (ResNet-18)"
model = dict(
    input_size=192,
    backbone=dict(name="resnet18.a1_in1k"),
    neck=dict(out_channels=64),
    head=dict(channels=32),
)
train_cfg = dict(max_epochs=10)
