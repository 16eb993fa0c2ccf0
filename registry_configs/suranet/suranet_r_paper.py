_base_ = "suranet_c_paper.py"

name = "SurANet-R"
model = dict(backbone=dict(name="resnet50.tv_in1k"))
