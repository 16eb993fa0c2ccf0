_base_ = ["_model.py", "../_base_/datasets/standard.py", "../_base_/schedules/cpu.py"]

name = "UPerNet (ConvNeXt-T, narrow head)"
model = dict(input_size=224, backbone=dict(name="convnext_tiny.fb_in1k"), head=dict(channels=64))
optim_wrapper = dict(paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.1))))
train_cfg = dict(max_epochs=10)
