"""DeepSketchCamo's Table 4, for GPUs: the adapters."""

_rows = {
    "without adapters": "deepsketchcamo-no-adapters-paper",
    "with adapters": "deepsketchcamo-paper",
}
models = [
    dict(config="fill", prompt_types=["sketch"]),
    *[
        dict(config=_config, name=_row, group="DeepSketchCamo, Table 4")
        for _row, _config in _rows.items()
    ],
]
datasets = ["CHAMELEON", "CAMO", "COD10K"]
prompts = ["rough"]
after = [
    dict(
        type="AgainstReported",
        source="deepsketchcamo",
        table="appendix-table-1",
        methods=list(_rows),
    )
]
