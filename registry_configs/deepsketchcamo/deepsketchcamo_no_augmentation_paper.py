_base_ = "deepsketchcamo_paper.py"

name = "DeepSketchCamo without sketch augmentation"
train_prompts = "edges"
