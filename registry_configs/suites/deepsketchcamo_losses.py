"""DeepSketchCamo's Figures 6 and 7, for GPUs: grids over the parameters of its two added losses."""

_base_ = "_deepsketchcamo_ablation.py"

_focal, _boundary = "model.losses.focal.", "model.losses.boundary."
_grids = {
    "Adaptive focal loss": [{_focal + "theta": _theta} for _theta in (0.1, 0.3, 0.5, 0.7, 0.9)],
    "Boundary loss": [
        {_boundary + "theta1": _first, _boundary + "theta2": _second}
        for _first in (3, 5, 7)
        for _second in (3, 5, 7)
    ],
}

models = ["fill"]
after = []
for _group, _points in _grids.items():
    for _options in _points:
        models.append(dict(config="deepsketchcamo-paper", group=_group, options=_options))
    after.append(dict(type="ParameterGrid", group=_group, options=list(_points[0])))
