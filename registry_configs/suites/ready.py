"""The two ready models on the three test sets, with `fill` as the control for `cod-sketch`."""

_prompted = ["fill", "cod-sketch"]

models = [
    "cod-auto",
    *[dict(config=_each, prompts=["camo-blind"], datasets=["CAMO"]) for _each in _prompted],
    *[dict(config=_each, prompts=["rough"], prompt_types=["sketch", "box"]) for _each in _prompted],
]
datasets = ["CAMO", "CHAMELEON", "COD10K"]
