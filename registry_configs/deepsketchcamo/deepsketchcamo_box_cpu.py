_base_ = "deepsketchcamo_cpu.py"

model = dict(prompt_encoder={**_base_.model.prompt_encoder, "type": "BoxEncoder"})
