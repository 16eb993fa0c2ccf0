"""SurANet's Table 5 at the paper's size: sampling for the contrastive loss."""

group = "SurANet, Table 5"
models = [
    "suranet-c-sae-paper",
    "suranet-c-high-layer-paper",
    "suranet-c-subsample-paper",
    "suranet-c-paper",
]
datasets = ["COD10K", "CAMO", "CHAMELEON"]
after = [
    dict(
        type="AgainstReported",
        source="suranet",
        table="table-5",
        methods={
            "SurANet-C, SAE only": "without SAC",
            "SurANet-C, HighLayer": "SAC, high layer",
            "SurANet-C, SubSample": "SAC, subsampled",
            "SurANet-C": "SAC, SCCT",
        },
    )
]
