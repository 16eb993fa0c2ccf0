"""Do masks made from sketches train as well as true masks? A small version for two cores.

The sketches are simulated from the true masks, so the result shows no saving in labelling.
`sam2-tiny` labels, since it never trained on these images. Filled sketches are the control.
"""

# Set before any run. DeepSketchCamo calls gaps of up to 0.015 in S-measure "on par".
_MARGIN = 0.02

_TRUE = "Student on true masks"
_LABELLERS = {"sam2-tiny": "SAM 2's masks", "fill": "filled sketches"}
_FROM = {"sam2-tiny": "SAM 2's masks from simulated sketches", "fill": "filled simulated sketches"}

before = [
    dict(type="LabelFromSketches", model=model, dataset="train", prompts="rough", folder=model)
    for model in _LABELLERS
]
group = "pseudo-labels"
models = [dict(config="student-cpu", name=_TRUE)] + [
    dict(
        config="student-cpu",
        name=f"Student on {masks}",
        options={
            "data.train": dict(
                images=f"{{out}}/pseudo-labels/{model}/Imgs",
                masks=f"{{out}}/pseudo-labels/{model}/GT",
                name=f"CAMO + COD10K with {_FROM[model]}",
            )
        },
    )
    for model, masks in _LABELLERS.items()
]
datasets = ["CAMO"]
seeds = [0, 1, 2]
after = [
    dict(
        type="CompareStudents",
        pairs=[
            ["Student on SAM 2's masks", _TRUE],
            ["Student on filled sketches", _TRUE],
            ["Student on SAM 2's masks", "Student on filled sketches"],
        ],
        margin=_MARGIN,
    )
]
