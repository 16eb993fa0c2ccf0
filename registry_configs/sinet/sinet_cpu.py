_base_ = ["_model.py", "../_base_/datasets/standard.py", "../_base_/schedules/cpu.py"]

name = "SINet (ResNet-18)"
model = dict(
    input_size=288,
    backbone=dict(name="resnet18.a1_in1k"),
    neck=[
        dict(type="SearchNeck"),
        dict(type="RerunStages", name="resnet18.a1_in1k"),
        dict(type="TextureNeck", levels=3, width=32),
    ],
)
