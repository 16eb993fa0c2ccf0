"""The ready models' shipped weights on the three test sets, with `fill` as the control."""

_prompted = ["fill", "cod-sketch"]

models = [
    dict(config="cod-auto", train=False),
    *[
        dict(config=_each, train=False, prompts=["camo-blind"], datasets=["CAMO"])
        for _each in _prompted
    ],
    *[
        dict(config=_each, train=False, prompts=["rough"], prompt_types=["sketch", "box"])
        for _each in _prompted
    ],
]
datasets = ["CAMO", "CHAMELEON", "COD10K"]
