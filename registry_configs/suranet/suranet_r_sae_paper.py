_base_ = "suranet_c_sae_paper.py"

name = "SurANet-R, SAE only"
model = dict(backbone=dict(name="resnet50.tv_in1k"))
