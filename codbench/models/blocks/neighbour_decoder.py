"""SINetV2's neighbour connection decoder, for any number of levels."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from codbench.models.blocks.conv import ConvNorm, conv
from codbench.models.blocks.resize import resize_to


class Lift(nn.Module):
    """Enlarge to a finer level's size, then convolve."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.block = ConvNorm(width, width)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        return self.block(resize_to(coarse, fine, aligned=True))


class NeighbourDecoder(nn.Module):
    """Gates each level by its coarser neighbours, and gathers them into one logit map."""

    def __init__(self, width: int, levels: int) -> None:
        super().__init__()
        self.lift_features = nn.ModuleList(Lift(width) for _ in range(levels - 1))
        self.lift_gated = nn.ModuleList(Lift(width) for _ in range(levels - 2))
        self.lift_gathered = nn.ModuleList(Lift(width * count) for count in range(1, levels))
        self.gather = nn.ModuleList(
            ConvNorm(width * count, width * count) for count in range(2, levels + 1)
        )
        self.to_map = nn.Sequential(
            ConvNorm(width * levels, width * levels), conv(width * levels, 1, 1)
        )

    def forward(self, features: Sequence[Tensor]) -> tuple[Tensor, list[Tensor]]:
        """Takes (N, width, h, w) levels from fine to coarse.

        Returns the map at the finest level, and the gathered features of every level but the
        coarsest, from coarse to fine, of 2, 3, ... times the width.
        """
        coarser, *finer = reversed(features)
        gated, gathered = coarser, [coarser]
        for step, level in enumerate(finer):
            gate = self.lift_features[step](coarser, level)
            if step:
                gate = gate * self.lift_gated[step - 1](gated, level)
            coarser, gated = level, gate * level
            lifted = self.lift_gathered[step](gathered[-1], level)
            gathered.append(self.gather[step](torch.cat([gated, lifted], 1)))
        return self.to_map(gathered[-1]), gathered[1:]
