"""DeepSketchCamo's Table 7, for GPUs: deformed sketches in training and in testing."""

_trainings = dict(augmented="deepsketchcamo-paper", plain="deepsketchcamo-no-augmentation-paper")
_tests = dict(
    plain="rough", weak=dict(source="rough", perturb=8), strong=dict(source="rough", perturb=20)
)
_rows = []
for _training, _config in _trainings.items():
    for _test, _prompts in _tests.items():
        _name = f"{_training} training, {_test} test"
        _rows.append(
            dict(config=_config, name=_name, group="DeepSketchCamo, Table 7", prompts=[_prompts])
        )

models = [dict(config="fill", prompts=list(_tests.values()), prompt_types=["sketch"]), *_rows]
datasets = ["CHAMELEON", "CAMO", "COD10K"]
after = [
    dict(
        type="AgainstReported",
        source="deepsketchcamo",
        table="appendix-table-4",
        methods=[_row["name"] for _row in _rows],
    )
]
