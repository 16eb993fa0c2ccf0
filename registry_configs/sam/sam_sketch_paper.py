_base_ = [
    "_drawn.py",
    "../_base_/datasets/standard.py",
    "../_base_/schedules/deepsketchcamo_paper.py",
]
