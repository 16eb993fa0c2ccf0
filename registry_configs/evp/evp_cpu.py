_base_ = ["_model.py", "../_base_/datasets/standard.py", "../_base_/schedules/cpu.py"]

name = "EVP (MiT-B0)"
model = dict(input_size=288, backbone=dict(size="b0"), head=dict(width=256))
# All that trains in the backbone is new.
optim_wrapper = dict(paramwise_cfg=None)
