_base_ = "sam_vit_b.py"

name = "SAM ViT-H"
model = dict(backbone=dict(variant="vit_h"))
