"""SurANet's baseline, +SAE and +SAC on a ResNet-18, under one `cpu` schedule."""

_group = "SurANet's modules"
models = [
    dict(config="suranet-baseline-cpu", group=_group),
    dict(config="suranet-sae-cpu", group=_group),
    dict(config="suranet-cpu", group=_group),
]
datasets = ["CAMO", "CHAMELEON", "COD10K"]
