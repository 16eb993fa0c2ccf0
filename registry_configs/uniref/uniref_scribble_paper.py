_base_ = "uniref_paper.py"

model = dict(prompt_encoder=dict(type="ScribbleEncoder"))
