_base_ = ["_model.py", "../_base_/datasets/standard.py", "../_base_/schedules/transformer_paper.py"]

name = "UPerNet (Swin-T)"
model = dict(backbone=dict(name="swin_tiny_patch4_window7_224.ms_in1k"))
