_base_ = ["_model.py", "../_base_/datasets/standard.py", "../_base_/schedules/cpu.py"]

name = "SINetV2 (ResNet-18)"
model = dict(input_size=288, backbone=dict(name="resnet18.a1_in1k"))
train_cfg = dict(max_epochs=15)
