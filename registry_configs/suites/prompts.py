"""Point, box, scribble and sketch on CAMO, each trained on the same `cpu` budget, beside `fill`."""

_for_points = ["fill", "sam2-tiny", "deepsketchcamo-point-cpu"]
_for_sketches = ["fill", "sam2-tiny", "deepsketchcamo-cpu"]

models = [
    *_for_sketches,
    "deepsketchcamo-scribble-cpu",
    "deepsketchcamo-box-cpu",
    "deepsketchcamo-point-cpu",
    *[dict(config=_each, prompts=["click"], prompt_types=["point"]) for _each in _for_points],
    *[
        dict(
            config=_each,
            prompts=["careful", "sloppy", "wrong-place", "empty"],
            prompt_types=["sketch"],
        )
        for _each in _for_sketches
    ],
]
datasets = ["CAMO"]
prompts = ["camo-blind", "rough"]
after = [
    dict(type="PromptTypes"),
    dict(type="Roughness"),
    dict(type="DrawingTime"),
    dict(type="PromptChecks"),
]
