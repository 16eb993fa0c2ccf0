"""ZoomNet's head."""

import torch
from torch import Tensor, nn

from codbench.models.blocks.conv import ConvNorm, conv, conv_relu
from codbench.models.blocks.levels import common_width
from codbench.models.blocks.resize import resize_to
from codbench.models.contracts import PREDICTION, Flow, Shapes
from codbench.models.parts import Head
from codbench.registry import HEADS

SLICES = 6


@HEADS.register_module()
class MixingHead(Head):
    """A top-down sum of the levels, with a mixing unit of `SLICES` times `inner` at each."""

    def __init__(self, given: Shapes, inner: int = 32) -> None:
        super().__init__()
        width = common_width(given, self, fewest=1)
        self.units = nn.ModuleList(MixingUnit(width, inner) for _ in given.levels)
        self.to_map = nn.Sequential(conv_relu(width, inner), conv(inner, 1, 1))

    def forward(self, flow: Flow) -> dict[str, Tensor]:
        coarsest, *finer = reversed(flow.features)
        features = self.units[0](coarsest)
        for step, level in enumerate(finer, 1):
            features = self.units[step](resize_to(features, level) + level)
        return {PREDICTION: self.to_map(resize_to(features, [2 * n for n in features.shape[-2:]]))}


class MixingUnit(nn.Module):
    """Slices of the channels in sequence, each giving a value, a gate and a carry to the next."""

    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.inner = inner
        self.expand = conv_relu(width, SLICES * inner, 1)
        self.steps = nn.ModuleList(
            conv_relu((2 if step else 1) * inner, (3 if step < SLICES - 1 else 2) * inner)
            for step in range(SLICES)
        )
        self.gate = nn.Sequential(
            nn.AdaptiveAvgPool2d(1),
            conv(SLICES * inner, inner, 1),
            nn.ReLU(inplace=True),
            conv(inner, SLICES * inner, 1),
            nn.Softmax(1),
        )
        self.merge = ConvNorm(SLICES * inner, width, bias=True)

    def forward(self, features: Tensor) -> Tensor:
        values, gates = [], []
        carry: list[Tensor] = []
        for step, part in zip(self.steps, self.expand(features).chunk(SLICES, 1), strict=True):
            value, *carry, gate = step(torch.cat([part, *carry], 1)).split(self.inner, 1)
            values.append(value)
            gates.append(gate)
        mixed = torch.cat(values, 1) * self.gate(torch.cat(gates, 1))
        return torch.relu(self.merge(mixed) + features)
