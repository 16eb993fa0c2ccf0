"""SINetV2's `cpu` schedule on whatever part of the standard sets is under --data."""

models = ["sinetv2-cpu"]
datasets = ["CAMO", "CHAMELEON", "COD10K"]
