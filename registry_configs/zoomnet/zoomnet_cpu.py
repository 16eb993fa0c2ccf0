_base_ = ["_model.py", "../_base_/datasets/standard.py", "../_base_/schedules/cpu.py"]

name = "ZoomNet (ResNet-18)"
model = dict(
    input_size=288,
    backbone=dict(width=32, backbone=dict(name="resnet18.a1_in1k", out_indices=[1, 2, 3, 4])),
    head=dict(inner=16),
)
# Only the trunk is pretrained.
optim_wrapper = dict(
    paramwise_cfg=dict(custom_keys={"_delete_": True, "backbone.trunk": dict(lr_mult=0.3)})
)
