"""The S-measure (Fan et al., ICCV 2017), from histograms."""

import numpy as np

from codbench.metrics.histograms import Histograms
from codbench.metrics.target import Target

EPS = float(np.spacing(1))


def s_measure(histograms: Histograms, target: Target) -> float:
    share = target.area / target.mask.size
    if share in (0, 1):
        return 1 - histograms.mean_absolute_error()
    background, foreground = histograms.counts
    objects = share * _object_similarity(foreground, histograms.levels)
    objects += (1 - share) * _object_similarity(background, 1 - histograms.levels)
    regions = sum(_weighted_quadrant(histograms, target, quadrant) for quadrant in range(4))
    return max(0.0, (objects + regions) / 2)


def _moments(counts: np.ndarray, levels: np.ndarray) -> tuple[int, float, float]:
    """The number, the mean and the sample variance of values with this histogram."""
    number = int(counts.sum())
    mean = float(counts @ levels) / max(1, number)
    return number, mean, float(counts @ (levels - mean) ** 2) / max(1, number - 1)


def _object_similarity(counts: np.ndarray, levels: np.ndarray) -> float:
    _, mean, variance = _moments(counts, levels)
    return 2 * mean / (mean**2 + 1 + variance**0.5 + EPS)


def _weighted_quadrant(histograms: Histograms, target: Target, quadrant: int) -> float:
    """A quadrant's structural similarity times its share of the map."""
    background, foreground = histograms.quadrants[quadrant]
    counts, levels = background + foreground, histograms.levels
    number, mean, variance = _moments(counts, levels)
    area = int(foreground.sum())
    weight = number / target.mask.size
    if area in (0, number):  # also a quadrant without pixels, which weighs nothing
        is_flat = np.count_nonzero(counts) == 1
        return weight * (is_flat and _has_exact_mean(levels[counts.argmax()], target, quadrant))
    truth = area / number
    truth_variance = area * (1 - truth) / (number - 1)
    covariance = float(foreground @ (levels - mean)) / (number - 1)
    spread = (mean**2 + truth**2) * (variance + truth_variance)
    return weight * 4 * mean * truth * covariance / (spread + EPS)


def _has_exact_mean(level: float, target: Target, quadrant: int) -> bool:
    """Whether the field finds no variance in a flat quadrant: it scores 1 if so, and else 0."""
    if level in (0, 1):
        return True
    row, column = target.centre
    rows = slice(row) if quadrant < 2 else slice(row, None)
    columns = slice(column, None) if quadrant % 2 else slice(column)
    return bool(np.full(target.mask.shape, level)[rows, columns].mean() == level)
