_base_ = [
    "_model.py",
    "../_base_/datasets/standard.py",
    "../_base_/schedules/deepsketchcamo_paper.py",
]

train_dataloader = dict(batch_size=16, accumulation=2)
train_cfg = dict(max_iters=90_000)
