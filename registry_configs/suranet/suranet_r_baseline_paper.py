_base_ = "suranet_c_baseline_paper.py"

name = "SurANet-R, baseline"
model = dict(backbone=dict(name="resnet50.tv_in1k"))
