_base_ = ["_model.py", "../_base_/datasets/standard.py", "../_base_/schedules/cpu.py"]

name = "SegFormer (MiT-B0)"
model = dict(input_size=288, backbone=dict(size="b0"), head=dict(channels=64))
optim_wrapper = dict(paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.1))))
