_base_ = "suranet_c_gaussian_paper.py"

name = "SurANet-C, edge surround only"
model = dict(targets=dict(surround=dict(type="Edge")))
