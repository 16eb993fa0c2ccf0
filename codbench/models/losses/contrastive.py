"""SurANet's surrounding-aware contrastive loss."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from codbench.errors import CodbenchError, suggest
from codbench.models.blocks.resize import resize_to
from codbench.models.blocks.triplets import mean_active_hinges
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
        cells = [max(1, round(level.shape[-1] / levels[0].shape[-1])) for level in levels]
        terms = [
            mean_active_hinges(*self.sample(level, regions, cell), self.margin)
            for level, cell in zip(levels, cells, strict=True)
        ]
        return self.weight * torch.cat(terms).sum()

    def sample(self, level: Tensor, regions: Tensor, cell: int) -> tuple[Tensor, Tensor]:
        """A point (B, h, w, ...) for each whole cell, and the regions (B, 3, h, w) it is in."""
        height, width = (side - side % cell for side in level.shape[-2:])
        members = resize_to(regions, level)[..., :height:cell, :width:cell] > 0
        if level.shape[-2:] != (height, width):
            level = level[..., :height, :width]
        folded = (
            level.movedim(1, 3).unflatten(2, (-1, cell)).unflatten(1, (-1, cell)).transpose(2, 3)
        )
        return folded if self.sampling == "scct" else folded[:, :, :, 0, 0], members


def three_regions(mask: Tensor, surround: Tensor) -> Tensor:
    """(B, 3, S, S) of 0 and 1: the surround, the background and the object."""
    inside = _without_specks(mask > 0.5)
    around = _without_specks(surround >= surround.mean((2, 3), keepdim=True))
    return torch.cat([around, ~(inside | around), inside], 1).to(mask.dtype)


def _without_specks(region: Tensor) -> Tensor:
    """The median of three along each row: noise on the labels is not meant for the regions."""
    left, right = region[..., :-2], region[..., 2:]
    cleaned = region.clone()
    cleaned[..., 1:-1] = (left & right) | (region[..., 1:-1] & (left | right))
    return cleaned
