"""The scores of one prediction."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from codbench.metrics.arrays import as_map
from codbench.metrics.histograms import Histograms
from codbench.metrics.kernel import as_bytes
from codbench.metrics.keys import CURVE_KEYS, OVERLAP_KEYS, SCORE_KEYS
from codbench.metrics.structure import s_measure
from codbench.metrics.target import Target, as_target
from codbench.metrics.thresholds import ADAPTIVE, CURVE, FORMULAS, HALF, Confusion


@dataclass(frozen=True, eq=False)
class Scores:
    """`sweeps` holds each thresholded score at every cut; `thresholds` says which those are."""

    s_measure: float
    weighted_f: float
    mae: float
    e_mean: float
    e_max: float
    e_adaptive: float
    f_mean: float
    f_max: float
    f_adaptive: float
    iou: float
    dice: float
    sweeps: dict[str, np.ndarray] = field(repr=False)
    at_half: np.ndarray = field(repr=False)  # pixels: TP, FP, FN, TN

    @property
    def scores(self) -> dict[str, float]:
        return {key: getattr(self, key) for key in SCORE_KEYS + OVERLAP_KEYS}

    @property
    def curves(self) -> dict[str, list[float]]:
        """Precision, recall, F and E at the thresholds 0 to 255."""
        return {key: self.sweeps[key][CURVE].tolist() for key in CURVE_KEYS}


def score(pred: ArrayLike, mask: ArrayLike | Target) -> Scores:
    """Score a (H, W) map, uint8 or float from 0 to 1, against a mask of any kind.

    A map of another size is resized bilinearly. Threads score in parallel.
    """
    target = as_target(mask)
    pixels = as_bytes(as_map(pred, target.size)[0])
    histograms = Histograms(pixels, target)
    weighted_f = 0.0
    if target.surroundings:
        weighted_f = target.surroundings.weighted_f(
            pixels, histograms.counts, histograms.low, histograms.high
        )
    confusion = Confusion.at_every_cut(histograms)
    sweeps = {key: formula(confusion) for key, formula in FORMULAS.items()}
    return Scores(
        s_measure=s_measure(histograms, target),
        weighted_f=weighted_f,
        mae=histograms.mean_absolute_error(),
        **_read_off(sweeps),
        sweeps=sweeps,
        at_half=np.array(
            [confusion.tp[HALF], confusion.fp[HALF], confusion.fn[HALF], confusion.tn[HALF]]
        ),
    )


def _read_off(sweeps: dict[str, np.ndarray]) -> dict[str, float]:
    scores = {key: float(sweeps[key][HALF]) for key in OVERLAP_KEYS}
    for key in ("e", "f"):
        scores[f"{key}_mean"] = float(sweeps[key][CURVE].mean())
        scores[f"{key}_max"] = float(sweeps[key][CURVE].max())
        scores[f"{key}_adaptive"] = float(sweeps[key][ADAPTIVE])
    return scores
