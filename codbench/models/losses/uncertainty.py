"""The losses of ZoomNet and UGTR, the two models that are built around uncertainty."""

import math
from collections.abc import Mapping

from torch import Tensor
from torch.nn import functional as F

from codbench.models.parts import Loss, MapLoss
from codbench.registry import LOSSES


@LOSSES.register_module()
class UncertaintyAwareLoss(MapLoss):
    """ZoomNet's penalty on undecided pixels, which rises from nothing over the training."""

    def compare(self, logits: Tensor, target: Tensor, progress: float) -> Tensor:
        ramp = (1 - math.cos(math.pi * progress)) / 2
        return ramp * (1 - (2 * logits.sigmoid() - 1).square()).mean()


@LOSSES.register_module()
class SummedBCELoss(MapLoss):
    """Binary cross-entropy, summed over pixels and images."""

    reduction = "sum"

    def compare(self, logits: Tensor, target: Tensor, progress: float) -> Tensor:
        return F.binary_cross_entropy_with_logits(logits, target, reduction="sum")


@LOSSES.register_module()
class ObjectLogitLoss(MapLoss):
    """Minus the sum of the logits on the object: what UGTR's "KL" term computes. Unbounded."""

    reduction = "sum"

    def compare(self, logits: Tensor, target: Tensor, progress: float) -> Tensor:
        return -(logits * target).sum()


@LOSSES.register_module()
class PrototypeSpreadLoss(Loss):
    """Keeps an image's prototypes, an output of shape (B, C, count, 1), `distance` apart."""

    targets = ()

    def __init__(
        self, output: str = "prototypes", distance: float = 3.0, weight: float = 0.1
    ) -> None:
        super().__init__()
        self.reads = (output,)
        self.distance = distance
        self.weight = weight

    def forward(
        self, outputs: Mapping[str, Tensor], targets: Mapping[str, Tensor], progress: float
    ) -> Tensor:
        prototypes = outputs[self.reads[0]].flatten(2).mT
        count = prototypes.shape[1]
        gaps = (prototypes[:, :, None] - prototypes[:, None]).norm(dim=3)
        crowding = (self.distance - gaps).relu().square().triu(1).sum((1, 2)).mean()
        size = prototypes.norm(dim=2).mean()
        return self.weight * (crowding / max(1, count * (count - 1)) + 0.001 * size)
