"""Several backbones side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from torch import Tensor, nn
from torch.nn import functional as F

from codbench.errors import CodbenchError
from codbench.models.contracts import Mismatch
from codbench.models.parts import Backbone
from codbench.registry import BACKBONES


@BACKBONES.register_module()
class JoinedBackbone(Backbone):
    """The levels of all `backbones`, from fine to coarse. The first one's input frame is used.

    A backbone whose config has an `input_size` of its own sees the input shrunk to that size.
    """

    def __init__(self, backbones: Sequence[Any], input_size: int = 352) -> None:
        super().__init__()
        built = [BACKBONES.build(each, input_size=input_size) for each in backbones]
        if not built:
            raise CodbenchError("JoinedBackbone needs at least one backbone.")
        self.backbones = nn.ModuleList(built)
        self.shrinks = [_shrink(each, input_size) for each in backbones]
        self.mean, self.resize_policy = built[0].mean, built[0].resize_policy
        levels = [
            replace(level, stride=level.stride * shrink)
            for each, shrink in zip(built, self.shrinks, strict=True)
            for level in each.levels
        ]
        self.order = sorted(range(len(levels)), key=lambda index: levels[index].stride)
        self.levels = tuple(levels[index] for index in self.order)

    def extract(self, images: Tensor) -> list[Tensor]:
        features = [
            level
            for each, shrink in zip(self.backbones, self.shrinks, strict=True)
            for level in each(images if shrink == 1 else F.avg_pool2d(images, shrink))
        ]
        return [features[index] for index in self.order]


def _shrink(backbone: Any, input_size: int) -> int:
    own = backbone.get("input_size", input_size) if isinstance(backbone, Mapping) else input_size
    if input_size % own:
        raise Mismatch(
            f"JoinedBackbone needs an input_size that is a multiple of {backbone['type']}'s "
            f"{own}, not {input_size}."
        )
    return input_size // own
