"""DeepSketchCamo's Table 5, for GPUs: the two added losses and the sketch augmentation."""

_base_ = "_deepsketchcamo_ablation.py"

group = "DeepSketchCamo, Table 5"
models = [
    "fill",
    dict(config="deepsketchcamo-no-focal-paper", name="without adaptive focal loss"),
    dict(config="deepsketchcamo-no-boundary-paper", name="without boundary refinement"),
    dict(config="deepsketchcamo-no-augmentation-paper", name="without sketch augmentation"),
    dict(config="deepsketchcamo-paper", name="full model"),
]
after = [dict(type="AgainstReported", source="deepsketchcamo", table="appendix-table-2")]
