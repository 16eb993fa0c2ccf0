_base_ = "suranet_c_sae_paper.py"

name = "SurANet-C, Gaussian surround only"
model = dict(head=dict(enhancer="none"), losses=dict(edge=None))
