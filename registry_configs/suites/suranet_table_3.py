"""SurANet's Table 3 at the paper's size: the enhancement module and the contrastive loss."""

group = "SurANet, Table 3"
models = [
    "suranet-r-baseline-paper",
    "suranet-r-sae-paper",
    "suranet-r-paper",
    "suranet-c-baseline-paper",
    "suranet-c-sae-paper",
    "suranet-c-paper",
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
