"""mmsegmentation's modules do not declare what they give, so each is tried once when built."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from codbench.models.contracts import Level, Shapes
from codbench.models.mmseg_builder import MISFITS, quiet, reason


@dataclass(frozen=True)
class PlacedLevel(Level):
    """`place` is the level's index in the output of the mmseg module that gives it."""

    place: int


def try_out(module: nn.Module, inputs: Any) -> Any:
    """One forward pass that changes no statistics and uses up no random numbers."""
    module.eval()
    with quiet(), torch.no_grad(), torch.random.fork_rng([]):
        outputs = module(inputs)
    module.train()
    return outputs


@contextmanager
def fitting(part: object, given: Shapes) -> Iterator[None]:
    """Turns a module's failure on the features that it is given into a refusal."""
    try:
        yield
    except MISFITS as error:
        raise given.refuse(part, f"other features or arguments ({reason(error)})") from error


def blank_features(given: Shapes) -> list[Tensor]:
    sides = (math.ceil(given.input_size / level.stride) for level in given.levels)
    return [
        torch.zeros(1, level.channels, side, side)
        for level, side in zip(given.levels, sides, strict=True)
    ]


def levels_of(features: Any, input_size: int) -> tuple[PlacedLevel, ...]:
    """From fine to coarse, also for a module such as UNet that gives them in another order."""
    if not isinstance(features, Sequence) or not all(
        isinstance(each, Tensor) and each.ndim == 4 for each in features
    ):
        raise TypeError("its output is not a list of feature maps")
    levels = [
        PlacedLevel(each.shape[1], _stride(each.shape[2], input_size), place)
        for place, each in enumerate(features)
    ]
    return tuple(sorted(levels, key=lambda level: level.stride))


def in_mmseg_order(levels: Sequence[Level]) -> list[int]:
    """The indices of `levels`, in the order that a head's `in_index` counts them."""
    return sorted(range(len(levels)), key=lambda index: getattr(levels[index], "place", index))


def _stride(side: int, input_size: int) -> int:
    power = 2 ** max(0, round(math.log2(input_size / side)))
    return power if abs(input_size / power - side) < 1 else max(1, round(input_size / side))
