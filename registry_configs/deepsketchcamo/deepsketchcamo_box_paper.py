_base_ = "deepsketchcamo_paper.py"

model = dict(prompt_encoder={**_base_.model.prompt_encoder, "type": "BoxEncoder"})
