_base_ = ["_model.py", "../_base_/datasets/standard.py", "../_base_/schedules/cpu.py"]

name = "UGTR (ResNet-18)"
model = dict(
    input_size=288,
    backbone=dict(name="resnet18.a1_in1k", output_stride=16),
    neck=dict(widths=[128]),
)
# Summed losses would put nearly every gradient at the limit.
optim_wrapper = dict(clip_grad=None)
