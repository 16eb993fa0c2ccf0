"""The rarer scores, which are computed only when asked for by name."""

import importlib
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec

import cv2
import numpy as np

from codbench.errors import CodbenchError, suggest
from codbench.geometry import resize, size_of
from codbench.metrics.histograms import grey_range, stretched_levels
from codbench.metrics.keys import RARE_KEYS

# (H, W) uint8 map, (H, W) bool mask, RGB photo
RareScorer = Callable[[np.ndarray, np.ndarray, np.ndarray | None], float]

NEEDS_PHOTO = "camouflage_context"
_PYSODMETRICS_CLASSES = {
    "hce": "HumanCorrectionEffortMeasure",
    "context": "ContextMeasure",
    NEEDS_PHOTO: "CamouflageContextMeasure",
}
_SCALES = 10  # cells of 1, 2, 4 ... 512 pixels


def rare_scorers(keys: Sequence[str]) -> dict[str, RareScorer]:
    for key in keys:
        if key not in RARE_KEYS:
            raise CodbenchError(f"There is no rarer score {key!r}. {suggest(key, RARE_KEYS)}")
        if key in _PYSODMETRICS_CLASSES and not find_spec("py_sod_metrics"):
            raise CodbenchError(
                f"The score {key} comes from PySODMetrics: pip install 'codbench[rare-metrics]'."
            )
    return {key: _msiou if key == "msiou" else partial(_from_pysodmetrics, key) for key in keys}


def _from_pysodmetrics(
    key: str, pred: np.ndarray, mask: np.ndarray, photo: np.ndarray | None
) -> float:
    metric = getattr(importlib.import_module("py_sod_metrics"), _PYSODMETRICS_CLASSES[key])()
    extra = {}
    if key == NEEDS_PHOTO:
        if photo is None:
            raise CodbenchError(f"The score {key} needs the photo, in Imgs beside the masks.")
        extra["img"] = resize(photo, size_of(mask))
    try:
        metric.step(pred, mask.astype(np.uint8) * 255, **extra)
    except ValueError as error:  # such as an object that is one diagonal line
        raise CodbenchError(f"PySODMetrics cannot compute {key}: {error}.") from error
    (value,) = metric.get_results().values()
    if not np.isfinite(value):
        raise CodbenchError(f"PySODMetrics gives {value} for {key}.")
    return float(value)


def _msiou(pred: np.ndarray, mask: np.ndarray, _photo: np.ndarray | None) -> float:
    """Multiscale IoU (Ahmadzadeh et al., ICIP 2021) of the map above one half.

    It is among PySODEvalToolkit's defaults, so it must neither be slow nor need an extra.
    """
    found, truth = _edges(_above_half(pred)), _edges(mask.view(np.uint8))
    ratios = []
    for _ in range(_SCALES):
        shared, edges = int(np.count_nonzero(found & truth)), int(np.count_nonzero(truth))
        ratios.append((shared + 1) / _plus_one(edges))
        found, truth = _halve(found), _halve(truth)
    return (sum(ratios) - (ratios[0] + ratios[-1]) / 2) / (_SCALES - 1)


def _plus_one(count: int) -> float:
    """In half precision, as PySODMetrics counts a mask's edges, except where that overflows."""
    return float(np.float16(count) + np.float16(1)) if count < 65504 else count + 1


def _above_half(pred: np.ndarray) -> np.ndarray:
    levels = stretched_levels(*grey_range(int(pred.min()), int(pred.max())))
    return (pred >= int(levels.searchsorted(0.5, side="right"))).view(np.uint8)


def _edges(binary: np.ndarray) -> np.ndarray:
    across, down = (
        cv2.Sobel(binary, cv2.CV_16S, *order, borderType=cv2.BORDER_CONSTANT)
        for order in ((1, 0), (0, 1))
    )
    return (across | down) != 0


def _halve(cells: np.ndarray) -> np.ndarray:
    """Whether each 2x2 block has an edge. The grid starts from the bottom right corner."""
    for _ in range(2):
        odd = len(cells) % 2
        halved = cells[1 - odd :: 2].copy()
        halved[odd:] |= cells[odd::2]
        cells = halved.T
    return cells
