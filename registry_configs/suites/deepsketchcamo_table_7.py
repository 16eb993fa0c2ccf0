"""DeepSketchCamo's Table 7, for GPUs: deformed sketches in training and in testing."""

_base_ = "_deepsketchcamo_ablation.py"

_trainings = dict(augmented="deepsketchcamo-paper", plain="deepsketchcamo-no-augmentation-paper")
_tests = dict(
    plain="rough", weak=dict(source="rough", perturb=8), strong=dict(source="rough", perturb=20)
)

group = "DeepSketchCamo, Table 7"
models = [dict(config="fill", prompts=list(_tests.values()))]
for _training, _config in _trainings.items():
    for _test, _prompts in _tests.items():
        _name = f"{_training} training, {_test} test"
        models.append(dict(config=_config, name=_name, prompts=[_prompts]))
after = [dict(type="AgainstReported", source="deepsketchcamo", table="appendix-table-4")]
