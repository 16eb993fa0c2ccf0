"""DeepSketchCamo's Table 5, for GPUs: the two added losses and the sketch augmentation."""

_rows = {
    "without adaptive focal loss": "deepsketchcamo-no-focal-paper",
    "without boundary refinement": "deepsketchcamo-no-boundary-paper",
    "without sketch augmentation": "deepsketchcamo-no-augmentation-paper",
    "full model": "deepsketchcamo-paper",
}
models = [
    dict(config="fill", prompt_types=["sketch"]),
    *[
        dict(config=_config, name=_row, group="DeepSketchCamo, Table 5")
        for _row, _config in _rows.items()
    ],
]
datasets = ["CHAMELEON", "CAMO", "COD10K"]
prompts = ["rough"]
after = [
    dict(
        type="AgainstReported",
        source="deepsketchcamo",
        table="appendix-table-2",
        methods=list(_rows),
    )
]
