_base_ = "deepsketchcamo_paper.py"

name = "DeepSketchCamo without boundary refinement"
model = dict(losses=dict(boundary=None))
