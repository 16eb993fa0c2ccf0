"""Finds a small model in which a part can be tried."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

from codbench.errors import CodbenchError
from codbench.models import Segmentor

INPUT_SIZE = 64
CNN = dict(type="TimmBackbone", name="test_resnet", pretrained=False)
VIT = dict(type="TimmBackbone", name="test_vit", pretrained=False)
# What is tried in each place of the model, in this order.
CHOICES: dict[str, list[Any]] = {
    "prompt_encoder": [None, dict(type="SketchEncoder", width=32, shrink=4, pretrained=False)],
    "backbone": [CNN | dict(out_indices=[1, 2, 3, 4]), CNN, VIT],
    "neck": [None, dict(type="TextureNeck", levels=4, width=8), "AddPrompt"],
    "head": [
        dict(type="ConvHead", width=8),
        "SamHead",
        "SurroundHead",
        "UncertaintyTransformerHead",
    ],
    "losses": [dict(tried="BCELoss")],
}
TARGETS = dict(edge="Edge", surround=dict(type="GaussianSurround", sigma=5))


class NoHost(CodbenchError):
    """None of the standard small models can hold the part."""


def find_host(place: str, spec: Any, fixed: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of the first Segmentor that builds with `spec` in `place`, and with `fixed`."""
    refusals = []
    for arguments in _candidates({**fixed, place: spec}):
        try:
            Segmentor(**arguments)
        except CodbenchError as refusal:
            refusals.append(refusal)
        else:
            return arguments
    raise NoHost(
        f"{refusals[0]} No standard test model fits either: give the class an `example`, "
        "a dict of the Segmentor's arguments that it needs."
    )


def _candidates(fixed: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    free = {place: specs for place, specs in CHOICES.items() if place not in fixed}
    for specs in product(*free.values()):
        chosen = dict(zip(free, specs, strict=True))
        yield {"input_size": INPUT_SIZE, "targets": TARGETS, **chosen, **fixed}
