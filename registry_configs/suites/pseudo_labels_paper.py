"""DeepSketchCamo's Table 3: ZoomNet and UGTR on NC4K, with true masks and with masks from sketches.

The paper's human sketches are not public, so these are simulated from the true masks, and the
result shows no saving in labelling. To use your own, set `_SKETCHES` to their file in a copy.
"""

_MARGIN = 0.02  # of S-measure, as in pseudo-labels
_SKETCHES = "rough"

_FOLDER = "{out}/pseudo-labels/nc4k"
_SETS = {
    "true masks": "NC4K",
    "pseudo-labels": dict(
        images=f"{_FOLDER}/Imgs", masks=f"{_FOLDER}/GT", name="NC4K with DeepSketchCamo's masks"
    ),
}
_STUDENTS = {
    "ZoomNet": ("zoomnet-paper", {}),
    # Appendix F's recipe, which differs from the one that UGTR's authors released.
    "UGTR": (
        "ugtr-paper",
        {
            "optim_wrapper.optimizer.lr": 1e-7,
            "train_pipeline": [dict(type="RandomScale"), dict(type="RandomFlip")],
        },
    ),
}

before = [
    dict(
        type="LabelFromSketches",
        model="deepsketchcamo-paper",
        train=True,
        dataset="NC4K",
        prompts=_SKETCHES,
        folder="nc4k",
    )
]
group = "pseudo-labels"
models = [
    dict(
        config=config,
        name=f"{student}, {masks}",
        options={**options, "data.train": training_set},
    )
    for student, (config, options) in _STUDENTS.items()
    for masks, training_set in _SETS.items()
]
datasets = ["CHAMELEON", "CAMO", "COD10K"]
seeds = [0, 1, 2]
after = [
    dict(
        type="CompareStudents",
        pairs=[[f"{student}, pseudo-labels", f"{student}, true masks"] for student in _STUDENTS],
        margin=_MARGIN,
    ),
    dict(
        type="AgainstReported",
        source="deepsketchcamo",
        table="appendix-table-5",
        methods=[model["name"] for model in models],
    ),
]
