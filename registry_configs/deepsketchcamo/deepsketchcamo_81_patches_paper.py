_base_ = "deepsketchcamo_paper.py"

name = "DeepSketchCamo with 81 patches"
train_prompts = dict(patches=81)
