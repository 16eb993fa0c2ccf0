_base_ = "deepsketchcamo_cpu.py"

model = dict(prompt_encoder=dict(type="PointEncoder"))
