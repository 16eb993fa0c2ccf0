"""The two losses that DeepSketchCamo adds to BCE and Dice."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from codbench.errors import CodbenchError
from codbench.models.parts import MapLoss
from codbench.registry import LOSSES

Outputs = Sequence[str] | Mapping[str, float] | None
EPSILON = 1e-7


class _FixedSideLoss(MapLoss):
    """Compares with a binary target of `side` pixels, whatever the input size."""

    side: int

    def forward(
        self, outputs: Mapping[str, Tensor], targets: Mapping[str, Tensor], progress: float
    ) -> Tensor:
        (name,) = self.targets
        target = F.adaptive_avg_pool2d(targets[name], self.side) > 0.5
        return super().forward(outputs, {name: target.float()}, progress)


@LOSSES.register_module()
class AdaptiveFocalLoss(_FixedSideLoss):
    """Equations 13 and 14: a focal loss whose exponent grows while the object is missed.

    It is a sum over each image's pixels.

    Args:
        gamma: the least exponent.
        alpha: the weight of the polynomial term.
        theta: the weight of object pixels; background pixels get the rest of 1.
    """

    def __init__(
        self,
        outputs: Outputs = None,
        target: str = "mask",
        weight: float = 1.0,
        gamma: float = 2.0,
        alpha: float = 1.0,
        theta: float = 0.5,
        side: int = 256,
    ) -> None:
        super().__init__(outputs, target, weight)
        if not 0 <= theta <= 1:
            raise CodbenchError(f"AdaptiveFocalLoss's theta is from 0 to 1, not {theta}.")
        self.gamma, self.alpha, self.theta, self.side = gamma, alpha, theta, side

    def compare(self, logits: Tensor, target: Tensor, progress: float) -> Tensor:
        towards_truth = logits * (2 * target - 1)
        found = (logits.detach().sigmoid() * target).sum((2, 3), keepdim=True)
        exponent = self.gamma + 1 - found / target.sum((2, 3), keepdim=True).clamp(min=1)
        log_doubt = F.logsigmoid(-towards_truth)  # in logs, as a power of 0 has no gradient
        terms = (exponent * log_doubt).exp() * (
            self.alpha * log_doubt.exp() - F.logsigmoid(towards_truth)
        )
        return (terms * torch.where(target > 0, self.theta, 1 - self.theta)).sum((2, 3)).mean()


@LOSSES.register_module()
class BoundaryLoss(_FixedSideLoss):
    """Equations 7 to 12: one minus each image's soft F1 between the two boundaries.

    Args:
        theta1: the window that finds a boundary, an odd number of pixels.
        theta2: the window within which two boundaries count as meeting.
    """

    def __init__(
        self,
        outputs: Outputs = None,
        target: str = "mask",
        weight: float = 1.0,
        theta1: int = 3,
        theta2: int = 3,
        side: int = 256,
    ) -> None:
        super().__init__(outputs, target, weight)
        if theta1 < 3 or theta2 < 1 or not theta1 % 2 == theta2 % 2 == 1:
            raise CodbenchError(
                f"BoundaryLoss needs odd windows, theta1 from 3 up, not {theta1} and {theta2}."
            )
        self.theta1, self.theta2, self.side = theta1, theta2, side

    def compare(self, logits: Tensor, target: Tensor, progress: float) -> Tensor:
        predicted, true = self._boundary(logits.sigmoid()), self._boundary(target)
        precision, recall = self._share_near(predicted, true), self._share_near(true, predicted)
        return 1 - (2 * precision * recall / (precision + recall + EPSILON)).mean()

    def _boundary(self, maps: Tensor) -> Tensor:
        return _widen(1 - maps, self.theta1) - (1 - maps)

    def _share_near(self, boundary: Tensor, other: Tensor) -> Tensor:
        near = boundary * _widen(other, self.theta2)
        return near.sum((2, 3)) / (boundary.sum((2, 3)) + EPSILON)


def _widen(maps: Tensor, window: int) -> Tensor:
    # With the batch as the last dimension, torch's CPU kernel is vectorised.
    across = maps.transpose(0, 1).contiguous(memory_format=torch.channels_last)
    return F.max_pool2d(across, window, 1, window // 2).transpose(0, 1)
