"""One pass over the pixels, from which every score but weighted F follows."""

import numpy as np

from codbench.metrics.kernel import kernel
from codbench.metrics.target import Target

RUN = 32  # maps are mostly flat, so this many pixels are tested for being alike at once


def grey_range(darkest: int, brightest: int) -> tuple[int, int]:
    """The grey values that count as 0 and as 1: a map is stretched unless it is constant."""
    return (darkest, brightest) if darkest < brightest else (0, 255)


def stretched_levels(low: int, high: int) -> np.ndarray:
    """(256,) what each grey value counts as."""
    # The field's order of operations: its rounding decides the bin that a level falls in.
    return ((np.arange(256) / 255 - low / 255) / (high / 255 - low / 255)).clip(0, 1)


class Histograms:
    """How often each grey value occurs, by quadrant and by truth.

    quadrants: (4, 2, 256) counts: top left, top right, bottom left, bottom right; background,
        object.
    counts: (2, 256), over the whole map.
    """

    def __init__(self, pred: np.ndarray, target: Target) -> None:
        self.pred = pred
        self.quadrants = _count(pred, target.pixels, *target.centre)
        self.counts = self.quadrants.sum(0)
        used = np.flatnonzero(self.counts.any(0))
        self.low, self.high = grey_range(int(used[0]), int(used[-1]))
        self.levels = stretched_levels(self.low, self.high)

    def mean_absolute_error(self) -> float:
        background, foreground = self.counts
        return float(background @ self.levels + foreground @ (1 - self.levels)) / self.pred.size

    def adaptive_threshold(self) -> float:
        """Twice the map's mean, and at most 1."""
        counts = self.counts.sum(0)
        doubled = 2 * (counts @ self.levels) / self.pred.size
        if doubled and (np.abs(self.levels[counts > 0] - doubled) < 1e-12).any():
            doubled = 2 * self.levels[self.pred].mean()  # a tie, so round as the field's sum does
        return min(float(doubled), 1.0)


@kernel
def _count(pred: np.ndarray, mask: np.ndarray, row: int, column: int) -> np.ndarray:
    counts = np.zeros((4, 2, 256), np.int64)
    for y in range(len(pred)):
        left = 0 if y < row else 2
        _count_span(pred[y, :column], mask[y, :column], counts[left])
        _count_span(pred[y, column:], mask[y, column:], counts[left + 1])
    return counts


@kernel
def _count_span(pred: np.ndarray, mask: np.ndarray, counts: np.ndarray) -> None:
    whole = len(pred) - len(pred) % RUN
    for start in range(0, whole, RUN):
        first = np.uint64(start)
        value, truth, differs = pred[first], mask[first], np.uint8(0)
        for step in range(RUN):
            x = first + np.uint64(step)
            differs = np.uint8(differs | (pred[x] ^ value) | (mask[x] ^ truth))
        if differs:
            for step in range(RUN):
                x = first + np.uint64(step)
                counts[mask[x], pred[x]] += 1
        else:
            counts[truth, value] += RUN
    for rest in range(whole, len(pred)):
        counts[mask[np.uint64(rest)], pred[np.uint64(rest)]] += 1
