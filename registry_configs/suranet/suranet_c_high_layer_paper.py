_base_ = "suranet_c_paper.py"

name = "SurANet-C, HighLayer"
model = dict(losses=dict(contrastive=dict(sampling="high_layer")))
