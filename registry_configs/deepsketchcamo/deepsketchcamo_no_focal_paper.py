_base_ = "deepsketchcamo_paper.py"

name = "DeepSketchCamo without adaptive focal loss"
model = dict(losses=dict(focal=None))
