"""Cross-entropy and the overlap losses."""

from torch import Tensor
from torch.nn import functional as F

from codbench.models.parts import MapLoss
from codbench.registry import LOSSES


@LOSSES.register_module()
class BCELoss(MapLoss):
    """Binary cross-entropy, averaged over pixels."""

    def compare(self, logits: Tensor, target: Tensor, progress: float) -> Tensor:
        return F.binary_cross_entropy_with_logits(logits, target)


@LOSSES.register_module()
class IoULoss(MapLoss):
    """One minus each image's soft IoU."""

    def compare(self, logits: Tensor, target: Tensor, progress: float) -> Tensor:
        intersection, total = _overlap(logits, target)
        return 1 - (intersection / (total - intersection + 1e-8)).mean()


@LOSSES.register_module()
class DiceLoss(MapLoss):
    """One minus each image's soft Dice coefficient, with 1 added above and below the line."""

    def compare(self, logits: Tensor, target: Tensor, progress: float) -> Tensor:
        intersection, total = _overlap(logits, target)
        return 1 - ((2 * intersection + 1) / (total + 1)).mean()


def _overlap(logits: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    probabilities = logits.sigmoid()
    return (probabilities * target).sum((2, 3)), (probabilities + target).sum((2, 3))
