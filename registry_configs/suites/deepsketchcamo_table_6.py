"""DeepSketchCamo's Table 6, for GPUs: the number of patches in the sketch augmentation."""

_rows = {
    "36 patches": "deepsketchcamo-36-patches-paper",
    "64 patches": "deepsketchcamo-paper",
    "81 patches": "deepsketchcamo-81-patches-paper",
}
models = [
    dict(config="fill", prompt_types=["sketch"]),
    *[
        dict(config=_config, name=_row, group="DeepSketchCamo, Table 6")
        for _row, _config in _rows.items()
    ],
]
datasets = ["CHAMELEON", "CAMO", "COD10K"]
prompts = ["rough"]
after = [
    dict(
        type="AgainstReported",
        source="deepsketchcamo",
        table="appendix-table-3",
        methods=list(_rows),
    )
]
