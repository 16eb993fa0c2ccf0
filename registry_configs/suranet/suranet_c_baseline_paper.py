_base_ = ["_baseline.py", "../_base_/datasets/standard.py", "../_base_/schedules/suranet_paper.py"]

name = "SurANet-C, baseline"
