_base_ = "_model.py"

model = dict(losses=dict(contrastive=None))
