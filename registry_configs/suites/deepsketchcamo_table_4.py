"""DeepSketchCamo's Table 4, for GPUs: the adapters."""

_base_ = "_deepsketchcamo_ablation.py"

group = "DeepSketchCamo, Table 4"
models = [
    "fill",
    dict(config="deepsketchcamo-no-adapters-paper", name="without adapters"),
    dict(config="deepsketchcamo-paper", name="with adapters"),
]
after = [dict(type="AgainstReported", source="deepsketchcamo", table="appendix-table-1")]
