_base_ = "deepsketchcamo_paper.py"

name = "DeepSketchCamo with 36 patches"
train_prompts = dict(patches=36)
