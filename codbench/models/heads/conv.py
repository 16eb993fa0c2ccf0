"""A plain head that fits any features."""

import torch
from torch import Tensor, nn

from codbench.models.blocks.conv import ConvNorm, conv
from codbench.models.blocks.resize import resize_to
from codbench.models.contracts import PREDICTION, Flow, Shapes
from codbench.models.parts import Head
from codbench.registry import HEADS


@HEADS.register_module()
class ConvHead(Head):
    """Sums a projection of every level at the finest one, then applies `depth` convolutions."""

    def __init__(
        self, given: Shapes, width: int = 64, depth: int = 2, dropout: float = 0.0
    ) -> None:
        super().__init__()
        given.coarsest(1, self)
        self.projections = nn.ModuleList(ConvNorm(each.channels, width, 1) for each in given.levels)
        self.layers = nn.Sequential(
            *(ConvNorm(width, width, relu=True) for _ in range(depth)),
            nn.Dropout2d(dropout),
            conv(width, 1, 1),
        )

    def forward(self, flow: Flow) -> dict[str, Tensor]:
        projected = [
            resize_to(project(level), flow.features[0])
            for project, level in zip(self.projections, flow.features, strict=True)
        ]
        return {PREDICTION: self.layers(torch.stack(projected).sum(0).relu())}
