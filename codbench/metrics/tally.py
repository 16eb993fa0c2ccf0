"""The scores of a set of predictions, gathered one at a time."""

import math
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from codbench.errors import CodbenchError, some
from codbench.io.digests import array_digest, set_fingerprint
from codbench.metrics.arrays import as_map
from codbench.metrics.keys import OVERLAP_KEYS, SCORE_KEYS
from codbench.metrics.rare import rare_scorers
from codbench.metrics.scorer import Scores, score
from codbench.metrics.target import Target, as_target
from codbench.metrics.thresholds import CURVE, CUTS, FORMULAS

PEAKS = {"e_max": "e", "f_max": "f"}
UNIT = 2.0**-40  # sweeps add up as whole multiples of this, so that their order cannot matter


@dataclass(frozen=True, eq=False)
class SetScores(Scores):
    """Means over images, except that `e_max` and `f_max` are the peaks of the mean curves.

    per_image: score key -> a value for each of `names`, whose mean is the set's score. So `e_max`
        and `f_max` are each image's E and F at the threshold that is best for the set.
    rare: the means of the rarer scores that were asked for.
    resized, empty: the names whose map had another size, and whose mask has no object.
    """

    n: int
    rare: dict[str, float]
    names: list[str] = field(repr=False)
    per_image: dict[str, list[float]] = field(repr=False)
    resized: list[str] = field(repr=False)
    empty: list[str] = field(repr=False)
    masks_fingerprint: str = field(repr=False)
    maps_fingerprint: str = field(repr=False)

    @property
    def scores(self) -> dict[str, float]:
        return super().scores | self.rare


def scores_of_set(
    per_image: Mapping[str, Sequence[float]], mean_sweeps: Mapping[str, np.ndarray]
) -> dict[str, float]:
    """Means over the images, with the peaks of the mean E and F curves."""
    means = {key: math.fsum(values) / len(values) for key, values in per_image.items()}
    return means | {key: float(mean_sweeps[curve][CURVE].max()) for key, curve in PEAKS.items()}


class _Image(NamedTuple):
    values: tuple[float, ...]
    resized: bool
    empty: bool
    peak_curves: np.ndarray | None = None  # (2, 256), until the set's best thresholds are known
    mask_digest: str = ""
    map_digest: str = ""


class Tally:
    """Keeps a few numbers for each image, and no pixels. Any thread may add; it can be pickled.

    `rare` names scores of RARE_KEYS to add. Unless `detailed`, the result has no fingerprints, and
    no `e_max` and `f_max` for each image, which take 2 kB each until then.
    """

    def __init__(self, rare: Sequence[str] = (), detailed: bool = True) -> None:
        self._rare = rare_scorers(rare)
        self._detailed = detailed
        self._images: dict[str, _Image] = {}
        self._sweeps = np.zeros((len(FORMULAS), CUTS), np.int64)
        self._at_half = np.zeros(4)
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._images)

    def __contains__(self, name: str) -> bool:
        return name in self._images

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def add(
        self, name: str, pred: ArrayLike, mask: ArrayLike | Target, photo: np.ndarray | None = None
    ) -> Scores:
        """Score one prediction. Only `camouflage_context` needs the RGB `photo`."""
        try:
            target = as_target(mask)
            pixels, resized = as_map(pred, target.size)
            rare = [scorer(pixels, target.mask, photo) for scorer in self._rare.values()]
        except CodbenchError as error:
            raise CodbenchError(f"{name}: {error}") from error
        scores = score(pixels, target)
        details: tuple = ()
        if self._detailed:
            curves = np.array([scores.sweeps[key][CURVE] for key in PEAKS.values()], np.float32)
            details = (curves, target.digest, array_digest(pixels))
        image = _Image((*scores.scores.values(), *rare), resized, not target.area, *details)
        sweeps = np.rint(np.array(list(scores.sweeps.values())) / UNIT).astype(np.int64)
        self._take({name: image}, sweeps, scores.at_half)
        return scores

    def merge(self, other: "Tally") -> None:
        """Take in the images of another tally, such as another rank's."""
        if (list(self._rare), self._detailed) != (list(other._rare), other._detailed):
            raise CodbenchError("Only tallies that were made with the same options can merge.")
        self._take(other._images, other._sweeps, other._at_half)

    def result(self) -> SetScores:
        with self._lock:
            images = dict(sorted(self._images.items()))
            sums, at_half = self._sweeps * UNIT, self._at_half.copy()
        if not images:
            raise CodbenchError("No prediction was scored.")
        columns = zip(*(image.values for image in images.values()), strict=True)
        keys = (*SCORE_KEYS, *OVERLAP_KEYS, *self._rare)
        per_image = {key: list(column) for key, column in zip(keys, columns, strict=True)}
        sweeps = dict(zip(FORMULAS, sums / len(images), strict=True))
        scores = scores_of_set(per_image, sweeps)
        rare = {key: scores.pop(key) for key in self._rare}
        for row, (key, curve) in enumerate(PEAKS.items()):
            best = sweeps[curve][CURVE].argmax()
            kept = (image.peak_curves for image in images.values())
            per_image[key] = [float(each[row, best]) for each in kept if each is not None]
        return SetScores(
            **scores,
            sweeps=sweeps,
            at_half=at_half,
            n=len(images),
            rare=rare,
            names=list(images),
            per_image={key: values for key, values in per_image.items() if values},
            resized=[name for name, image in images.items() if image.resized],
            empty=[name for name, image in images.items() if image.empty],
            masks_fingerprint=self._fingerprint({n: i.mask_digest for n, i in images.items()}),
            maps_fingerprint=self._fingerprint({n: i.map_digest for n, i in images.items()}),
        )

    def _fingerprint(self, digests: dict[str, str]) -> str:
        return set_fingerprint(digests) if self._detailed else ""

    def _take(self, images: dict[str, _Image], sweeps: np.ndarray, at_half: np.ndarray) -> None:
        with self._lock:
            if twice := [name for name in images if name in self._images]:
                raise CodbenchError(f"Each image counts once, but these came twice: {some(twice)}.")
            self._images.update(images)
            self._sweeps += sweeps
            self._at_half += at_half
