_base_ = "suranet_c_paper.py"

name = "SurANet-C, SubSample"
model = dict(losses=dict(contrastive=dict(sampling="subsample")))
