_base_ = "suranet_c_gaussian_paper.py"

name = "SurANet-C, uniform surround only"
model = dict(targets=dict(surround=dict(type="UniformSurround", reach=50)))
