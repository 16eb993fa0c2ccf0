"""The ready models' shipped weights on the three test sets, with `fill` as the control."""

_prompted = [dict(config="fill"), dict(config="cod-sketch", train=False)]

models = [
    dict(config="cod-auto", train=False),
    *[_each | dict(prompts=["rough"], prompt_types=["sketch"]) for _each in _prompted],
    *[_each | dict(prompts=["camo-blind"], prompt_types=["sketch", "box"]) for _each in _prompted],
]
datasets = ["CAMO", "CHAMELEON", "COD10K"]
