"""How many active triples each distance is in."""

import numpy as np
import torch
from torch import Tensor

from codbench.metrics.kernel import kernel


def count_active(
    distances: Tensor, positives: Tensor, negatives: Tensor, margin: float
) -> tuple[Tensor, int]:
    """A triple is active if distances[a, n] < distances[a, p] + margin.

    For (A, P) distances and two lists of columns, gives each entry's count of active triples as
    a positive less its count as a negative, and the number of active triples.
    """
    if distances.device.type != "cpu":
        return count_with_torch(distances, positives, negatives, margin)
    # On a CPU, torch's sort and search alone would take twice as long as the rest of the loss.
    table = distances.numpy()
    far, weights = table[:, negatives.numpy()], np.zeros_like(table)
    order = far.argsort(1)
    active = _count_rows(
        table, positives.numpy(), negatives.numpy()[order], table.dtype.type(margin), weights
    )
    return torch.from_numpy(weights), active


def count_with_torch(
    distances: Tensor, positives: Tensor, negatives: Tensor, margin: float
) -> tuple[Tensor, int]:
    ascending, order = distances[:, negatives].sort(1)
    nearer = torch.searchsorted(ascending, distances[:, positives] + margin)
    histogram = nearer.new_zeros(len(nearer), len(negatives) + 1)
    histogram.scatter_add_(1, nearer, torch.ones_like(nearer))
    farther = len(positives) - histogram[:, :-1].cumsum(1)
    weights = torch.zeros_like(distances).index_add_(1, positives, nearer.to(distances.dtype))
    return weights.scatter_add_(1, negatives[order], -farther.to(weights.dtype)), int(nearer.sum())


@kernel
def _count_rows(
    distances: np.ndarray,
    positives: np.ndarray,
    ascending: np.ndarray,
    margin: float,
    weights: np.ndarray,
) -> int:
    """`ascending` has each row's negative columns, nearest first."""
    count = np.uint32(ascending.shape[1])
    far = np.empty(count, distances.dtype)
    limits = np.empty(len(positives), distances.dtype)
    nearer = np.empty(len(positives), np.uint32)
    histogram = np.empty(count + 1, np.int64)
    active = 0
    for row in range(len(distances)):
        for index in range(count):
            far[index] = distances[row, ascending[row, index]]
        for index in range(len(positives)):
            limits[index] = distances[row, positives[index]] + margin
        # All the binary searches advance together, without branches. No index passes the end.
        nearer[:] = 0
        left = count
        while left:
            half = np.uint32(left // 2 if left > 1 else 1)
            for index in range(len(positives)):
                probe = np.uint32(nearer[index] + half - 1)
                nearer[index] += half * np.uint32(far[probe] < limits[index])
            left = np.uint32(left - half)
        histogram[:] = 0
        for index in range(len(positives)):
            weights[row, positives[index]] = nearer[index]
            histogram[nearer[index]] += 1
        farther = len(positives)
        for index in range(count):
            farther -= histogram[index]
            weights[row, ascending[row, index]] -= farther
            active += farther
    return active
