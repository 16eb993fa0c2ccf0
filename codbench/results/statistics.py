"""Intervals and paired tests on per-image scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from codbench.errors import CodbenchError
from codbench.results.record import Record

CONFIDENCE = 0.95
SIGNIFICANCE = 0.05
RESAMPLES = 2000
DEFAULT_MARGIN = 0.01
_RESAMPLED_VALUES_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Interval:
    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Comparison:
    """A minus B, image by image. `difference` has the paired t interval."""

    count: int
    difference: Interval
    p_value: float
    margin: float
    equivalence_p_value: float

    @property
    def different(self) -> bool:
        return self.p_value < SIGNIFICANCE

    @property
    def equivalent(self) -> bool:
        """Whether the difference is shown to lie within the margin, on both sides."""
        return self.equivalence_p_value < SIGNIFICANCE


def bootstrap_interval(values: ArrayLike) -> Interval:
    """The mean of (N,) values and its 95% percentile interval, the same on each call."""
    sample = np.asarray(values, dtype=float)
    mean = float(sample.mean())
    if sample.size < 2:
        return Interval(mean, np.nan, np.nan)
    bounds = stats.bootstrap(
        (sample,),
        np.mean,
        n_resamples=RESAMPLES,
        batch=max(1, _RESAMPLED_VALUES_AT_ONCE // sample.size),
        confidence_level=CONFIDENCE,
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    return Interval(mean, float(bounds.low), float(bounds.high))


def compare(a: ArrayLike, b: ArrayLike, margin: float = DEFAULT_MARGIN) -> Comparison:
    """A paired t test of two (N,) samples, and two one-sided tests against +-`margin`."""
    if not 0 < margin < np.inf:
        raise CodbenchError(f"The equivalence margin must be a number above 0, not {margin}.")
    gaps = np.asarray(a, dtype=float) - np.asarray(b, dtype=float)
    count, mean = gaps.size, float(gaps.mean())
    if count < 2:
        return Comparison(count, Interval(mean, np.nan, np.nan), 1.0, margin, 1.0)
    # A floor keeps the t statistics finite when every image shows the same gap.
    error = max(float(gaps.std(ddof=1)) / count**0.5, 1e-12)
    distances = np.array([abs(mean), margin - abs(mean)]) / error
    from_zero, from_margin = stats.t.sf(distances, count - 1)
    reach = error * float(stats.t.ppf((1 + CONFIDENCE) / 2, count - 1))
    difference = Interval(mean, mean - reach, mean + reach)
    return Comparison(count, difference, float(2 * from_zero), margin, float(from_margin))


def per_image(seeds: Sequence[Record], key: str) -> np.ndarray:
    """(N,) each image's score, averaged over the seeds, in the order of the sorted names."""
    ordered = [np.asarray(seed.per_image[key])[np.argsort(seed.names)] for seed in seeds]
    return np.mean(ordered, axis=0)


def over_seeds(seeds: Sequence[Record], key: str) -> tuple[float, float | None]:
    """A score's mean over the seeds, and its standard deviation if there are several."""
    values = [seed.scores[key] for seed in seeds]
    return float(np.mean(values)), float(np.std(values, ddof=1)) if len(values) > 1 else None


def compare_runs(
    a: Sequence[Record], b: Sequence[Record], key: str, margin: float = DEFAULT_MARGIN
) -> Comparison:
    """`compare` for two methods, each given as its seeds on one and the same test set."""
    test_sets = {record.test_set.fingerprint: record.test_set for record in (*a, *b)}
    if len(test_sets) > 1:
        listed = " and ".join(f"{each.name} ({each.extent} images)" for each in test_sets.values())
        raise CodbenchError(f"These runs were scored on different images or masks: {listed}.")
    return compare(per_image(a, key), per_image(b, key), margin)
