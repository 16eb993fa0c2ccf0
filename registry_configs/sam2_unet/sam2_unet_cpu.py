_base_ = ["_model.py", "../_base_/datasets/standard.py", "../_base_/schedules/cpu.py"]

name = "SAM2-UNet (Hiera-T)"
model = dict(
    input_size=224, backbone=dict(variant="hiera_tiny"), neck=dict(width=32), head=dict(width=32)
)
# All that trains in the backbone is new.
optim_wrapper = dict(paramwise_cfg=None)
