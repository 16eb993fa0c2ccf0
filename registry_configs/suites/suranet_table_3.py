"""SurANet's Table 3 at the paper's size: the enhancement module and the contrastive loss."""

_group = "SurANet, Table 3"
models = [
    dict(config="suranet-r-baseline-paper", group=_group),
    dict(config="suranet-r-sae-paper", group=_group),
    dict(config="suranet-r-paper", group=_group),
    dict(config="suranet-c-baseline-paper", group=_group),
    dict(config="suranet-c-sae-paper", group=_group),
    dict(config="suranet-c-paper", group=_group),
]
datasets = ["COD10K", "CAMO", "CHAMELEON"]
after = [
    dict(
        type="AgainstReported",
        source="suranet",
        table="table-3",
        methods={
            "SurANet-R, baseline": "ResNet-50, baseline",
            "SurANet-R, SAE only": "ResNet-50, SAE",
            "SurANet-R": "ResNet-50, SAE and SAC",
            "SurANet-C, baseline": "ConvNeXt-T, baseline",
            "SurANet-C, SAE only": "ConvNeXt-T, SAE",
            "SurANet-C": "ConvNeXt-T, SAE and SAC",
        },
    )
]
