# Small, and from a random start, so that it needs no download.
_base_ = ["../sinetv2/_model.py", "../_base_/datasets/synthetic.py", "../_base_/schedules/cpu.py"]

name = "SINetV2 (ResNet-10)"
schedule = "demo"
model = dict(input_size=96, backbone=dict(name="resnet10t", pretrained=False))
optim_wrapper = dict(optimizer=dict(lr=2e-3), paramwise_cfg=None)
train_cfg = dict(max_epochs=6)
