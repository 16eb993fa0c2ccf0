"""DeepSketchCamo's Table 6, for GPUs: the number of patches in the sketch augmentation."""

_base_ = "_deepsketchcamo_ablation.py"

group = "DeepSketchCamo, Table 6"
models = [
    "fill",
    dict(config="deepsketchcamo-36-patches-paper", name="36 patches"),
    dict(config="deepsketchcamo-paper", name="64 patches"),
    dict(config="deepsketchcamo-81-patches-paper", name="81 patches"),
]
after = [dict(type="AgainstReported", source="deepsketchcamo", table="appendix-table-3")]
