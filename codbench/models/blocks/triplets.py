"""The triplet loss over all triples, without forming them.

The sum of the active hinges is linear in the distances, each weighted by the number of active
triples that it is in. Sorting gives those numbers, so the cost is that of the pairs.
"""

from typing import Any

import torch
from torch import Tensor

from codbench.models.blocks.triplet_counts import count_active


def mean_active_hinges(points: Tensor, roles: Tensor, margin: float) -> Tensor:
    """For each image, the mean of d(a, p) - d(a, n) + margin over the triples where it is above 0.

    Args:
        points: (B, h, w, ...), with a point's coordinates on the further axes. d is Euclidean.
        roles: (B, 3, h, w) bool: the anchors, the positives and the negatives. They may overlap.

    Returns:
        (B,), which is 0 where no triple is active.
    """
    dtype = torch.promote_types(points.dtype, torch.float32)
    with torch.autocast(points.device.type, enabled=False):
        return _MeanActiveHinges.apply(points.to(dtype), roles.flatten(2), margin)


class _MeanActiveHinges(torch.autograd.Function):
    """Finds each image's gradient along with its value, while its points are in the cache."""

    @staticmethod
    def forward(ctx: Any, points: Tensor, roles: Tensor, margin: float) -> Tensor:
        values, gradients = points.new_zeros(len(points)), torch.empty_like(points)
        centred = points.new_empty(points.shape[1:])
        for image, complete in enumerate(roles.any(2).all(1).tolist()):
            if not complete:
                gradients[image] = 0
                continue
            # An offset that all points share would cost digits in the distances.
            torch.sub(points[image], points[image, 0, 0], out=centred)
            values[image] = _value_then_gradient(
                centred.view(roles.shape[2], -1), roles[image], margin
            )
            gradients[image] = centred
        ctx.save_for_backward(gradients)
        return values

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None, None]:
        (gradients,) = ctx.saved_tensors
        return gradients * upstream.view(-1, *[1] * (gradients.ndim - 1)), None, None


def _value_then_gradient(points: Tensor, roles: Tensor, margin: float) -> Tensor:
    """One image's value. Its (P, C) `points` are overwritten with their gradient."""
    rows, positives, negatives = (each.nonzero()[:, 0] for each in roles)
    anchors = points.index_select(0, rows)
    distances = _distances(anchors, points, rows)
    weights, active = count_active(distances, positives, negatives, margin)
    share = 1 / max(active, 1)
    value = ((weights * distances).sum() + margin * active) * share
    slopes = weights.div_(distances).nan_to_num_(0, 0, 0)  # none between equal points
    of_anchors = torch.addmm(anchors * slopes.sum(1)[:, None], slopes, points, alpha=-1)
    points.mul_(slopes.sum(0)[:, None] * share).addmm_(slopes.T, anchors, alpha=-share)
    points.index_add_(0, rows, of_anchors, alpha=share)
    return value


def _distances(anchors: Tensor, points: Tensor, rows: Tensor) -> Tensor:
    """(A, P), exactly zero where only rounding error is left. `anchors` are `points[rows]`."""
    norms = torch.linalg.vector_norm(points, dim=1).square_()
    squares = (norms[rows, None] + norms).addmm_(anchors, points.T, alpha=-2)
    noise = 32 * torch.finfo(norms.dtype).eps * norms
    return squares.masked_fill_(squares < noise, 0).sqrt_()
