_base_ = "deepsketchcamo_paper.py"

model = dict(prompt_encoder=dict(type="PointEncoder"))
