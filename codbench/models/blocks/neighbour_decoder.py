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


def map_layers(width: int) -> nn.Sequential:
    """Gathered features become a logit map."""
    return nn.Sequential(ConvNorm(width, width), conv(width, 1, 1))


class NeighbourDecoder(nn.Module):
    """Gates each level by its coarser neighbours, and gathers them into one logit map.

    Args:
        partial: SINet's earlier form, whose second gate is the coarsest level itself.
        details: the width of further features that join the last gathering.
    """

    def __init__(self, width: int, levels: int, partial: bool = False, details: int = 0) -> None:
        super().__init__()
        self.partial = partial
        widths = [*range(2 * width, levels * width, width), levels * width + details]
        self.lift_features = nn.ModuleList(Lift(width) for _ in range(levels - 1))
        self.lift_gated = nn.ModuleList(Lift(width) for _ in range(levels - 2))
        self.lift_gathered = nn.ModuleList(Lift(width * count) for count in range(1, levels))
        self.gather = nn.ModuleList(ConvNorm(each, each) for each in widths)
        self.to_map = map_layers(widths[-1])

    def forward(
        self, features: Sequence[Tensor], details: Tensor | None = None
    ) -> tuple[Tensor, list[Tensor]]:
        """Takes (N, width, h, w) levels from fine to coarse.

        Returns the map at the finest level, and the gathered features of every level but the
        coarsest, from coarse to fine, of 2, 3, ... times the width.
        """
        coarser, *finer = reversed(features)
        carried, gathered = coarser, [coarser]
        for step, level in enumerate(finer):
            gate = self.lift_features[step](coarser, level)
            if step:
                gate = gate * self.lift_gated[step - 1](carried, level)
            coarser, gated = level, gate * level
            carried = resize_to(carried, level, aligned=True) if self.partial else gated
            joined = [gated, self.lift_gathered[step](gathered[-1], level)]
            if details is not None and step == len(finer) - 1:
                joined.append(details)
            gathered.append(self.gather[step](torch.cat(joined, 1)))
        return self.to_map(gathered[-1]), gathered[1:]
