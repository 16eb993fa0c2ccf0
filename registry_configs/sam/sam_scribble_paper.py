_base_ = "sam_sketch_paper.py"

model = dict(prompt_encoder={**_base_.model.prompt_encoder, "type": "ScribbleEncoder"})
