_base_ = ["_model.py", "../_base_/datasets/standard.py", "../_base_/schedules/cpu.py"]

name = "UNet (quarter width)"
model = dict(input_size=192, backbone=dict(base_channels=16), head=dict(channels=16))
optim_wrapper = dict(paramwise_cfg=None)  # the backbone starts at random too
