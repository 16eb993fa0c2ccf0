_base_ = "sam_sketch_paper.py"

model = dict(prompt_encoder=dict(type="ScribbleEncoder"))
