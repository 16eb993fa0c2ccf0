"""Intervals and paired tests on per-image scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from codbench.errors import CodbenchError
from codbench.results.record import Record
from codbench.results.validation import require_one_test_set

CONFIDENCE = 0.95
SIGNIFICANCE = 0.05
RESAMPLES = 1000
DEFAULT_MARGIN = 0.01
_PICKS_AT_ONCE = 1_000_000
_NO_NOISE = 1e-12  # keeps a t statistic finite when all values are the same
_UNITS = 1e6  # records keep six decimals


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
    seeds_p_value: float | None = None  # Welch's test of the totals, if there are several seeds

    @property
    def different(self) -> bool:
        return self.p_value < SIGNIFICANCE

    @property
    def told_apart(self) -> bool:
        """Whether the difference exceeds both the noise of the images and that of the seeds."""
        return self.different and (self.seeds_p_value or 0) < SIGNIFICANCE

    @property
    def equivalent(self) -> bool:
        """Whether the difference is shown to lie within the margin, on both sides."""
        return self.equivalence_p_value < SIGNIFICANCE


def bootstrap_bounds(values: np.ndarray) -> np.ndarray:
    """(2, K) the 95% percentile interval of the mean of each row of (K, N), for N above 1.

    All rows share their resamples, so one matrix product gives every mean. It sums whole numbers
    exactly, so the bounds are the same on each machine and whichever rows come together.
    """
    count = values.shape[1]
    units = np.rint(values * _UNITS)

    def means(picks: np.ndarray, axis: int = -1) -> np.ndarray:
        times_picked = [np.bincount(each, minlength=count) for each in np.atleast_2d(picks)]
        sums = units @ np.array(times_picked, dtype=float).T
        return sums.reshape(len(units), *picks.shape[:-1]) / (count * _UNITS)

    bounds = stats.bootstrap(
        (np.arange(count),),
        means,
        n_resamples=RESAMPLES,
        batch=max(1, _PICKS_AT_ONCE // count),
        confidence_level=CONFIDENCE,
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    return np.array([bounds.low, bounds.high])


def bootstrap_interval(values: ArrayLike) -> Interval:
    """The mean of (N,) values and its 95% interval. One value has none: the bounds are NaN."""
    sample = np.asarray(values, dtype=float)
    low, high = bootstrap_bounds(sample[None])[:, 0] if sample.size > 1 else (np.nan, np.nan)
    return Interval(float(sample.mean()), float(low), float(high))


def compare(a: ArrayLike, b: ArrayLike, margin: float = DEFAULT_MARGIN) -> Comparison:
    """A paired t test of two (N,) samples, and two one-sided tests against +-`margin`."""
    if not 0 < margin < np.inf:
        raise CodbenchError(f"The equivalence margin must be a number above 0, not {margin}.")
    gaps = np.asarray(a, dtype=float) - np.asarray(b, dtype=float)
    count, mean = gaps.size, float(gaps.mean())
    if count < 2:
        return Comparison(count, Interval(mean, np.nan, np.nan), 1.0, margin, 1.0)
    error = max(float(gaps.std(ddof=1)) / count**0.5, _NO_NOISE)
    distances = np.array([abs(mean), margin - abs(mean)]) / error
    from_zero, from_margin = stats.t.sf(distances, count - 1)
    reach = error * float(stats.t.ppf((1 + CONFIDENCE) / 2, count - 1))
    difference = Interval(mean, mean - reach, mean + reach)
    return Comparison(count, difference, float(2 * from_zero), margin, float(from_margin))


def per_image(seeds: Sequence[Record], key: str) -> np.ndarray:
    """(N,) each image's score, averaged over the seeds, in the order of the sorted names."""
    return per_seed(seeds, [key])[:, 0].mean(axis=0)


def per_seed(seeds: Sequence[Record], keys: Sequence[str]) -> np.ndarray:
    """(seeds, keys, N) scores, in the order of the sorted names."""
    table = np.empty((len(seeds), len(keys), len(seeds[0].names)))
    for scores, seed in zip(table, seeds, strict=True):
        order = sorted(range(len(seed.names)), key=seed.names.__getitem__)
        scores[:] = np.array([seed.per_image[key] for key in keys], dtype=float)[:, order]
    return table


def over_seeds(seeds: Sequence[Record], key: str) -> tuple[float, float | None]:
    """A score's mean over the seeds, and its standard deviation if there are several."""
    return mean_and_spread([seed.scores[key] for seed in seeds])


def mean_and_spread(values: Sequence[float]) -> tuple[float, float | None]:
    mean = math.fsum(values) / len(values)
    squares = math.fsum((value - mean) ** 2 for value in values)
    return mean, math.sqrt(squares / (len(values) - 1)) if len(values) > 1 else None


def compare_seeds(a: np.ndarray, b: np.ndarray, margin: float = DEFAULT_MARGIN) -> Comparison:
    """`compare` for two methods' (seeds, N) scores, each image averaged over the seeds.

    With several seeds on either side, the seeds' totals are tested too, by Welch's test.
    Equivalence must then hold over both images and seeds.
    """
    comparison = compare(a.mean(axis=0), b.mean(axis=0), margin)
    if len(a) == len(b) == 1:
        return comparison
    # A lone seed counts as exact, which a method without training is.
    first, second = (
        (max(totals.std(ddof=1), _NO_NOISE), len(totals)) if len(totals) > 1 else (0, 2)
        for totals in (a.mean(axis=1), b.mean(axis=1))
    )
    gap = abs(comparison.difference.mean)
    from_zero, from_margin = stats.ttest_ind_from_stats(
        np.array([gap, margin - gap]), *first, 0, *second, equal_var=False, alternative="greater"
    ).pvalue
    return replace(
        comparison,
        seeds_p_value=float(2 * from_zero),
        equivalence_p_value=max(comparison.equivalence_p_value, float(from_margin)),
    )


def compare_runs(
    a: Sequence[Record], b: Sequence[Record], key: str, margin: float = DEFAULT_MARGIN
) -> Comparison:
    """`compare_seeds` for two methods' records on one and the same test set."""
    require_one_test_set([*a, *b])
    return compare_seeds(per_seed(a, [key])[:, 0], per_seed(b, [key])[:, 0], margin)
