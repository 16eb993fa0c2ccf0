"""SurANet's Table 5 at the paper's size: sampling for the contrastive loss."""

_group = "SurANet, Table 5"
models = [
    dict(config="suranet-c-sae-paper", group=_group),
    dict(config="suranet-c-high-layer-paper", group=_group),
    dict(config="suranet-c-subsample-paper", group=_group),
    dict(config="suranet-c-paper", group=_group),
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
