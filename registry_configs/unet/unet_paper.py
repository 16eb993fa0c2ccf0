_base_ = ["_model.py", "../_base_/datasets/standard.py", "../_base_/schedules/sinetv2_paper.py"]
