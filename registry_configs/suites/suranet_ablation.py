"""SurANet's baseline, +SAE and +SAC on a ResNet-18, under one `cpu` schedule."""

group = "SurANet's modules"
models = ["suranet-baseline-cpu", "suranet-sae-cpu", "suranet-cpu"]
datasets = ["CAMO", "CHAMELEON", "COD10K"]
