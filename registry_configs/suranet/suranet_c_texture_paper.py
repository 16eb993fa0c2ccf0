_base_ = "suranet_c_paper.py"

name = "SurANet-C, texture features"
model = dict(head=dict(enhancer="texture"), losses=dict(edge=None))
