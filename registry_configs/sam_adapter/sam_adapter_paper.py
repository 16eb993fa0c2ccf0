_base_ = ["_model.py", "../_base_/datasets/standard.py", "../_base_/schedules/sam_adapter_paper.py"]
