# The paper's "ResNet-50" may be SINetV2's Res2Net-50.
_base_ = "suranet_c_paper.py"

name = "SurANet (Res2Net-50)"
model = dict(backbone=dict(name="res2net50d.in1k"))
