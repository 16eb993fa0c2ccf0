"""SurANet's Table 4 at the paper's size: kinds of surround, and what the enhancer reads."""

_group = "SurANet, Table 4"
models = [
    dict(config="suranet-c-baseline-paper", group=_group),
    dict(config="suranet-c-edge-paper", group=_group),
    dict(config="suranet-c-uniform-paper", group=_group),
    dict(config="suranet-c-gaussian-paper", group=_group),
    dict(config="suranet-c-texture-paper", group=_group),
    dict(config="suranet-c-paper", group=_group),
]
datasets = ["COD10K", "CAMO", "CHAMELEON"]
after = [
    dict(
        type="AgainstReported",
        source="suranet",
        table="table-4",
        methods={
            "SurANet-C, baseline": "baseline",
            "SurANet-C, edge surround only": "edge surround",
            "SurANet-C, uniform surround only": "uniform surround",
            "SurANet-C, Gaussian surround only": "Gaussian surround",
            "SurANet-C, texture features": "SAE on texture features",
            "SurANet-C": "SAE on fusion features",
        },
    )
]
