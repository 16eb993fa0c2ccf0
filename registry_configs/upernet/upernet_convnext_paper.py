_base_ = ["_model.py", "../_base_/datasets/standard.py", "../_base_/schedules/transformer_paper.py"]

name = "UPerNet (ConvNeXt-T)"
model = dict(backbone=dict(name="convnext_tiny.fb_in1k"))
