"""SurANet's surrounding-aware contrastive loss."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from codbench.errors import CodbenchError, suggest
from codbench.models.blocks.resize import resize_to
from codbench.models.blocks.triplets import mean_active_hinge
from codbench.models.parts import Loss
from codbench.registry import LOSSES

SAMPLINGS = ("scct", "subsample", "high_layer")


@LOSSES.register_module()
class SurroundContrastiveLoss(Loss):
    """Draws the surround's features towards the background's, and away from the object's.

    It is a sum over images and levels. An image in which a region is empty adds nothing.

    Args:
        outputs: feature maps, from coarse to fine.
        sampling: how finer levels come down to the first one's grid. "scct" folds each cell into
            the channels, "subsample" keeps its top left position, "high_layer" leaves them out.
    """

    targets = ("mask", "surround")
    reduction = "sum"

    def __init__(
        self,
        outputs: Sequence[str] = ("fusion_1", "fusion_2", "fusion_3"),
        sampling: str = "scct",
        margin: float = 0.2,
        weight: float = 0.1,
    ) -> None:
        super().__init__()
        if sampling not in SAMPLINGS:
            raise CodbenchError(f"There is no sampling {sampling}. {suggest(sampling, SAMPLINGS)}")
        names = (outputs,) if isinstance(outputs, str) else tuple(outputs)
        self.reads = names[:1] if sampling == "high_layer" else names
        self.sampling = sampling
        self.margin = margin
        self.weight = weight

    def forward(
        self, outputs: Mapping[str, Tensor], targets: Mapping[str, Tensor], progress: float
    ) -> Tensor:
        regions = three_regions(targets["mask"], targets["surround"])
        levels = [outputs[name] for name in self.reads]
        # With every image skipped, each level must still be part of the graph.
        terms = [level[:0].float().sum() for level in levels]
        for level in levels:
            cell = max(1, round(level.shape[-1] / levels[0].shape[-1]))
            for points, members in zip(*self.sample(level, regions, cell), strict=True):
                sets = [points.index_select(0, each.nonzero()[:, 0]) for each in members]
                if all(map(len, sets)):
                    terms.append(self.hinge(*sets))
        return self.weight * torch.stack(terms).sum()

    def hinge(self, surround: Tensor, background: Tensor, inside: Tensor) -> Tensor:
        return mean_active_hinge(surround, background, inside, self.margin)

    def sample(self, level: Tensor, regions: Tensor, cell: int) -> tuple[Tensor, Tensor]:
        """A point (B, cells, C') for each whole cell, and the regions (B, 3, cells) it is in."""
        height, width = (side - side % cell for side in level.shape[-2:])
        members = resize_to(regions, level)[..., :height:cell, :width:cell] > 0
        if self.sampling == "scct":
            points = F.pixel_unshuffle(level[..., :height, :width], cell)
        else:
            points = level[..., :height:cell, :width:cell]
        return points.flatten(2).transpose(1, 2).contiguous(), members.flatten(2)


def three_regions(mask: Tensor, surround: Tensor) -> Tensor:
    """(B, 3, S, S) of 0 and 1: the surround, the background and the object."""
    inside = mask > 0.5
    around = surround >= surround.mean((2, 3), keepdim=True)
    return torch.cat([around, ~(inside | around), inside], 1).to(mask.dtype)
