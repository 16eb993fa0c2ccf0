"""The scores of a map once it is cut at a threshold, for every threshold at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from codbench.metrics.histograms import Histograms
from codbench.metrics.structure import EPS

# A sweep holds a score at 258 cuts: the thresholds 0 to 255, the adaptive one, and one half.
CURVE, ADAPTIVE, HALF = slice(256), 256, 257
CUTS = 258


@dataclass(frozen=True)
class Confusion:
    """True and false positives and negatives, in pixels: four float arrays of one shape."""

    tp: np.ndarray
    fp: np.ndarray
    fn: np.ndarray
    tn: np.ndarray

    @classmethod
    def at_every_cut(cls, histograms: Histograms) -> "Confusion":
        levels = histograms.levels
        first_kept = np.empty(CUTS, np.intp)
        first_kept[CURVE] = (levels * 255).astype(np.uint8).searchsorted(np.arange(256))
        first_kept[ADAPTIVE] = levels.searchsorted(histograms.adaptive_threshold())
        first_kept[HALF] = levels.searchsorted(0.5, side="right")
        below = np.zeros((2, 257))
        below[:, 1:] = histograms.counts.cumsum(1)
        tn, fn = below[:, first_kept]
        return cls(tp=below[1, -1] - fn, fp=below[0, -1] - tn, fn=fn, tn=tn)


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """0 where the whole is 0."""
    return np.divide(part, whole, out=np.zeros(whole.shape), where=whole != 0)


def _f_measure(c: Confusion, beta_squared: float) -> np.ndarray:
    return _ratio((1 + beta_squared) * c.tp, beta_squared * (c.tp + c.fn) + c.tp + c.fp)


def _e_measure(c: Confusion) -> np.ndarray:
    """The enhanced alignment (Fan et al., IJCAI 2018), over the four kinds of pixel."""
    area = c.tp[0] + c.fn[0]
    pixels = area + c.fp[0] + c.tn[0]
    if area in (0, pixels):
        return (c.tp + c.tn) / max(1, pixels - 1)
    pred = np.array([[1], [1], [0], [0]]) - (c.tp + c.fp) / pixels
    truth = np.array([[1], [0], [1], [0]]) - area / pixels
    enhanced = (2 * pred * truth / (pred**2 + truth**2 + EPS) + 1) ** 2 / 4
    return (enhanced * np.array([c.tp, c.fp, c.fn, c.tn])).sum(0) / (pixels - 1)


def _accuracy(c: Confusion) -> np.ndarray:
    return _ratio(c.tp + c.tn, c.tp + c.fp + c.fn + c.tn)


def _kappa(c: Confusion) -> np.ndarray:
    """As PySODMetrics has it. Cohen's kappa has `tn + fp` in place of `tn + tp`."""
    agreements = (c.tp + c.fp) * (c.tp + c.fn) + (c.tn + c.fn) * (c.tn + c.tp)
    chance = _ratio(agreements, (c.tp + c.fp + c.fn + c.tn) ** 2)
    return _ratio(_accuracy(c) - chance, 1 - chance)


FORMULAS: dict[str, Callable[[Confusion], np.ndarray]] = {
    "precision": lambda c: _ratio(c.tp, c.tp + c.fp),
    "recall": lambda c: _ratio(c.tp, c.tp + c.fn),
    "specificity": lambda c: _ratio(c.tn, c.tn + c.fp),
    "iou": lambda c: _ratio(c.tp, c.tp + c.fp + c.fn),
    "dice": lambda c: _f_measure(c, 1),
    "f": lambda c: _f_measure(c, 0.3),
    "e": _e_measure,
}
# Of the pixels of a whole set, cut at one half.
POOLED_FORMULAS = {
    **{key: FORMULAS[key] for key in ("precision", "recall", "iou", "dice")},
    "accuracy": _accuracy,
    "kappa": _kappa,
}
