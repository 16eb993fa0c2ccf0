_base_ = ["_model.py", "_cpu.py"]

name = "SurANet (ResNet-18)"
model = dict(input_size=192, backbone=dict(name="resnet18.a1_in1k"))
