"""DeepSketchCamo's Table 2 on the full data, for GPUs: each of its methods that codbench has."""

models = [
    "fill",
    "ugtr-paper",
    "zoomnet-paper",
    "evp-paper",
    "sam-adapter-paper",
    "sam-unprompted-paper",
    dict(config="sam-vit-h", name="SAM", prompt_types=["box", "point"]),
    "sam-scribble-paper",
    "sam-sketch-paper",
    "uniref-scribble-paper",
    "uniref-paper",
    dict(config="r2cnet-paper", prompt_types=["scribble", "sketch"]),
    "deepsketchcamo-point-paper",
    "deepsketchcamo-box-paper",
    "deepsketchcamo-scribble-paper",
    "deepsketchcamo-paper",
]
datasets = ["CHAMELEON", "CAMO", "COD10K"]
# The paper's human sketches are not public, so no prompted row can be measured as it was there.
prompts = ["rough", "camo-blind"]
_same = ["UGTR", "ZoomNet", "EVP", "SAM-Adapter", "SAM", "UniRef++", "DeepSketchCamo"]
after = [
    dict(type="PromptTypes"),
    dict(
        type="AgainstReported",
        source="deepsketchcamo",
        methods={_name: _name for _name in _same} | {"R2CNet": "RefCOD"},
    ),
]
