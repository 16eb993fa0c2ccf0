# The adapters and the decoder train.
_base_ = ["_model.py", "../_base_/datasets/standard.py", "../_base_/schedules/cpu.py"]

name = "SAM-Adapter (ViT-B)"
model = dict(input_size=224, backbone=dict(variant="vit_b"))
optim_wrapper = dict(optimizer=dict(lr=5e-4), paramwise_cfg=None)
train_cfg = dict(max_epochs=6)
