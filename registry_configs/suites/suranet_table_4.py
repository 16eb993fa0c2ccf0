"""SurANet's Table 4 at the paper's size: kinds of surround, and what the enhancer reads."""

group = "SurANet, Table 4"
models = [
    "suranet-c-baseline-paper",
    "suranet-c-edge-paper",
    "suranet-c-uniform-paper",
    "suranet-c-gaussian-paper",
    "suranet-c-texture-paper",
    "suranet-c-paper",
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
