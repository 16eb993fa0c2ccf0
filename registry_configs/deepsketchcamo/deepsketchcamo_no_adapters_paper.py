_base_ = "deepsketchcamo_paper.py"

name = "DeepSketchCamo without adapters"
model = dict(backbone=dict(adapters=False))
stages = []
