_base_ = "sinetv2_demo.py"

name = "Plain head (ResNet-10)"
model = dict(backbone=dict(out_indices=[2, 3, 4]), neck=None, head=dict(type="ConvHead", width=32))
