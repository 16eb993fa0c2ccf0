"""SAM2-UNet's head."""

import torch
from torch import Tensor, nn

from codbench.models.blocks.conv import conv, double_conv
from codbench.models.blocks.resize import resize_to
from codbench.models.contracts import PREDICTION, Flow, Output, Shapes
from codbench.models.parts import Head
from codbench.registry import HEADS


@HEADS.register_module()
class UNetHead(Head):
    """U-Net's decoder. Each step gives a map: `side_1`, `side_2`, ... and the prediction."""

    def __init__(self, given: Shapes, width: int = 64) -> None:
        super().__init__()
        given.coarsest(2, self)
        coarsest, *skips = (level.channels for level in reversed(given.levels))
        self.steps = nn.ModuleList(
            double_conv(skip + (width if step else coarsest), width)
            for step, skip in enumerate(skips)
        )
        self.to_maps = nn.ModuleList(conv(width, 1, 1) for _ in skips)
        names = [*(f"side_{step}" for step in range(1, len(skips))), PREDICTION]
        self.outputs = dict.fromkeys(names, Output())

    def forward(self, flow: Flow) -> dict[str, Tensor]:
        features, *skips = reversed(flow.features)
        maps = []
        for step, to_map, skip in zip(self.steps, self.to_maps, skips, strict=True):
            features = step(torch.cat([skip, resize_to(features, skip, aligned=True)], 1))
            maps.append(to_map(features))
        return dict(zip(self.outputs, maps, strict=True))
