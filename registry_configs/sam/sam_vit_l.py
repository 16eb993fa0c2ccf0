_base_ = "sam_vit_b.py"

name = "SAM ViT-L"
model = dict(backbone=dict(variant="vit_l"))
