"""Several backbones side by side."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from codbench.errors import CodbenchError
from codbench.models.parts import Backbone
from codbench.registry import BACKBONES


@BACKBONES.register_module()
class JoinedBackbone(Backbone):
    """The levels of all `backbones`, from fine to coarse. The first one's input frame is used."""

    def __init__(self, backbones: Sequence[Any], input_size: int = 352) -> None:
        super().__init__()
        built = [BACKBONES.build(each, input_size=input_size) for each in backbones]
        if not built:
            raise CodbenchError("JoinedBackbone needs at least one backbone.")
        self.backbones = nn.ModuleList(built)
        self.mean, self.resize_policy = built[0].mean, built[0].resize_policy
        levels = [level for each in built for level in each.levels]
        self.order = sorted(range(len(levels)), key=lambda index: levels[index].stride)
        self.levels = tuple(levels[index] for index in self.order)

    def extract(self, images: Tensor) -> list[Tensor]:
        features = [level for each in self.backbones for level in each(images)]
        return [features[index] for index in self.order]
