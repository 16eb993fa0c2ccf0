"""A mask, with everything about it that does not depend on the prediction."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from codbench.geometry import size_of
from codbench.io.digests import array_digest
from codbench.metrics.arrays import as_mask
from codbench.metrics.kernel import as_bytes, kernel
from codbench.metrics.weighted_f import Surroundings


class Target:
    """Pass one in place of a mask to score many predictions against it, from any thread."""

    def __init__(self, mask: ArrayLike) -> None:
        self.mask = as_mask(mask)
        self.size = size_of(self.mask)
        self.pixels = as_bytes(self.mask)
        by_row, by_column = _projections(self.pixels)
        self.area = int(by_row.sum())
        # The first row and column of the S-measure's lower and right quadrants.
        self.centre = (0, 0)
        self.surroundings = None
        if self.area:
            self.centre = (_centroid(by_row) + 1, _centroid(by_column) + 1)
            self.surroundings = Surroundings(self.pixels, _extent(by_row), _extent(by_column))

    @cached_property
    def digest(self) -> str:
        return array_digest(self.mask)


def as_target(mask: ArrayLike | Target) -> Target:
    return mask if isinstance(mask, Target) else Target(mask)


def _centroid(counts: np.ndarray) -> int:
    return round(int(counts @ np.arange(len(counts))) / int(counts.sum()))


def _extent(counts: np.ndarray) -> tuple[int, int]:
    used = np.flatnonzero(counts)
    return int(used[0]), int(used[-1]) + 1


@kernel
def _projections(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The number of object pixels in each row, and in each column."""
    by_row, by_column = np.zeros(mask.shape[0], np.int32), np.zeros(mask.shape[1], np.int32)
    for y in range(len(mask)):
        row, count = mask[y], np.int32(0)
        for x in range(len(row)):
            count = np.int32(count + row[x])
            by_column[x] += row[x]
        by_row[y] = count
    return by_row, by_column
