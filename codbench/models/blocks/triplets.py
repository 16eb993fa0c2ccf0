"""The triplet loss over all triples, without forming them."""

from typing import Any

import torch
from torch import Tensor


def mean_active_hinge(
    anchors: Tensor, positives: Tensor, negatives: Tensor, margin: float
) -> Tensor:
    """The mean of d(a, p) - d(a, n) + margin over the triples where it is above zero.

    The sets are (A, C), (P, C) and (N, C), none empty, and d is the Euclidean distance. The sum
    is linear in the distances, each weighted by the number of active triples that it is in.
    Sorting gives those numbers, so time and memory go with A * (P + N) rather than A * P * N.
    """
    dtype = torch.promote_types(anchors.dtype, torch.float32)
    with torch.autocast(anchors.device.type, enabled=False):
        others = torch.cat([positives, negatives])
        return _MeanActiveHinge.apply(anchors.to(dtype), others.to(dtype), len(positives), margin)


class _MeanActiveHinge(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, anchors: Tensor, others: Tensor, positives: int, margin: float) -> Tensor:
        centre = anchors.mean(0)  # an offset common to all would cost digits below
        anchors, others = anchors - centre, others - centre
        distances = _distances(anchors, others)
        as_positive, as_negative = _active_counts(
            distances[:, :positives] + margin, distances[:, positives:]
        )
        active = as_positive.sum()
        weights = torch.cat([as_positive, -as_negative], 1).to(distances.dtype)
        weights /= active.clamp(min=1)
        slopes = (weights / distances).nan_to_num_(0, 0, 0)  # none between equal points
        ctx.save_for_backward(anchors, others, slopes)
        return (weights * distances).sum() + margin * (active > 0).to(distances.dtype)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        anchors, others, slopes = ctx.saved_tensors
        slopes = slopes * gradient
        return (
            (anchors * slopes.sum(1)[:, None]).addmm_(slopes, others, alpha=-1),
            (others * slopes.sum(0)[:, None]).addmm_(slopes.T, anchors, alpha=-1),
            None,
            None,
        )


def _distances(first: Tensor, second: Tensor) -> Tensor:
    """(A, C) and (B, C) give (A, B), exactly zero where only rounding error is left."""
    norms = first.square().sum(1)[:, None] + second.square().sum(1)
    squares = torch.addmm(norms, first, second.T, alpha=-2)
    return squares.masked_fill_(squares < 16 * torch.finfo(norms.dtype).eps * norms, 0).sqrt_()


def _active_counts(limits: Tensor, distances: Tensor) -> tuple[Tensor, Tensor]:
    """Row by row: how many distances lie below each limit, and how many limits above each."""
    ascending, order = distances.sort(1)
    below = torch.searchsorted(ascending, limits)
    histogram = below.new_zeros(len(below), distances.shape[1] + 1)
    histogram.scatter_add_(1, below, below.new_ones(1).expand_as(below))
    above = limits.shape[1] - histogram[:, :-1].cumsum(1)
    return below, torch.empty_like(above).scatter_(1, order, above)
