_base_ = ["_model.py", "../_base_/datasets/standard.py", "../_base_/schedules/transformer_paper.py"]

name = "SegFormer (MiT-B2)"
optim_wrapper = dict(paramwise_cfg=dict(custom_keys=dict(head=dict(lr_mult=10))))
