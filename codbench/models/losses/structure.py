"""The structure loss of F3Net and SINetV2."""

from collections.abc import Mapping, Sequence

from torch import Tensor
from torch.nn import functional as F

from codbench.models.parts import MapLoss
from codbench.registry import LOSSES

WINDOW = 31


@LOSSES.register_module()
class StructureLoss(MapLoss):
    """BCE plus a soft IoU loss in which pixels near the boundary count up to six times.

    Args:
        weighted_bce: weight the BCE too. The authors meant to, but their code takes the plain mean.
        smooth: added to the intersection and the union.
    """

    def __init__(
        self,
        outputs: Sequence[str] | Mapping[str, float] | None = None,
        target: str = "mask",
        weight: float = 1.0,
        weighted_bce: bool = False,
        smooth: float = 1.0,
    ) -> None:
        super().__init__(outputs, target, weight)
        self.weighted_bce = weighted_bce
        self.smooth = smooth

    def compare(self, logits: Tensor, target: Tensor, progress: float) -> Tensor:
        weights = 1 + 5 * (local_mean(target) - target).abs()
        bce = F.binary_cross_entropy_with_logits(logits, target, reduction="none")
        if self.weighted_bce:
            bce = (weights * bce).sum((2, 3)) / weights.sum((2, 3))
        probabilities = logits.sigmoid()
        intersection = (weights * probabilities * target).sum((2, 3))
        union = (weights * (probabilities + target)).sum((2, 3)) - intersection
        return bce.mean() + 1 - ((intersection + self.smooth) / (union + self.smooth + 1e-8)).mean()


def local_mean(maps: Tensor) -> Tensor:
    """The mean over a zero-padded window, by running sums: pooling costs 961 reads a pixel."""
    reach = WINDOW // 2
    sums = F.pad(maps, (reach + 1, reach, reach + 1, reach)).cumsum(3)
    sums = (sums[..., WINDOW:] - sums[..., :-WINDOW]).cumsum(2)
    return (sums[..., WINDOW:, :] - sums[..., :-WINDOW, :]) / WINDOW**2
