# The decoder alone learns to find the object.
_base_ = "../sam_adapter/sam_adapter_paper.py"

name = "SAM"
model = dict(backbone=dict(adapters=False))
