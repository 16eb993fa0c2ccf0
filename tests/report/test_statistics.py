import numpy as np
import pytest
from scipy import stats

from codbench.errors import CodbenchError
from codbench.results import statistics


@pytest.mark.parametrize("count", [2, 30, 2026])
def test_the_interval_is_that_of_a_plain_scipy_bootstrap(count):
    values = np.random.default_rng(count).beta(5, 2, count).round(6)
    plain = stats.bootstrap(
        (values,), np.mean, n_resamples=1000, method="percentile", rng=np.random.default_rng(0)
    ).confidence_interval
    interval = statistics.bootstrap_interval(values)
    assert (interval.low, interval.high) == pytest.approx(plain, abs=1e-9)


def test_an_interval_does_not_depend_on_the_other_rows():
    values = np.random.default_rng(0).random((40, 300))
    together = statistics.bootstrap_bounds(values)
    assert (together[:, [7]] == statistics.bootstrap_bounds(values[[7]])).all()


@pytest.mark.parametrize("shift", [-0.02, -0.004, 0, 0.003, 0.009, 0.05])
def test_both_tests_agree_with_scipy(shift):
    rng = np.random.default_rng(1)
    a = rng.random(80)
    b = a - shift + rng.normal(0, 0.02, 80)
    result, paired = statistics.compare(a, b, margin=0.01), stats.ttest_rel(a, b)
    above = stats.ttest_1samp(a - b, -0.01, alternative="greater").pvalue
    below = stats.ttest_1samp(a - b, 0.01, alternative="less").pvalue
    assert result.p_value == pytest.approx(paired.pvalue)
    assert result.equivalence_p_value == pytest.approx(max(above, below))
    gap = result.difference
    assert (gap.low, gap.high) == pytest.approx(paired.confidence_interval())


def test_equal_samples_are_equivalent_and_one_image_shows_nothing():
    same = statistics.compare([0.1, 0.5, 0.9], [0.1, 0.5, 0.9])
    assert (same.p_value, same.different, same.equivalent) == (1, False, True)
    lone = statistics.compare([0.1], [0.9])
    assert not lone.different and not lone.equivalent


@pytest.mark.parametrize("margin", [0, -1, float("nan"), float("inf")])
def test_a_margin_must_be_positive(margin):
    with pytest.raises(CodbenchError, match="margin"):
        statistics.compare([0, 1], [0, 1], margin)


def test_a_gap_within_the_noise_of_the_seeds_shows_neither_difference_nor_equivalence():
    images = np.random.default_rng(0).random(500)
    a, b = images + np.array([[0.03], [-0.02], [0.005]]), images + np.array([[0.02], [-0.02]])
    result = statistics.compare_seeds(a, b)
    welch = stats.ttest_ind(a.mean(axis=1), b.mean(axis=1), equal_var=False)
    assert result.seeds_p_value == pytest.approx(welch.pvalue)
    assert result.different and not result.told_apart and not result.equivalent


def test_seeds_are_tested_against_a_lone_run_as_against_a_constant():
    a, b = np.random.default_rng(0).random((2, 4, 50))
    expected = stats.ttest_1samp(a.mean(axis=1), b[0].mean()).pvalue
    assert statistics.compare_seeds(a, b[:1]).seeds_p_value == pytest.approx(expected)


def test_images_are_paired_by_name(make):
    record = make()
    backwards = {key: values[::-1] for key, values in record.per_image.items()}
    other = record.model_copy(update={"names": record.names[::-1], "per_image": backwards})
    gap = statistics.compare_runs([record], [other], "mae").difference
    assert (gap.low, gap.high) == pytest.approx((0, 0), abs=1e-9)


def test_mean_and_spread_over_seeds(make):
    seeds = [make(seed=seed) for seed in range(3)]
    totals = [seed.scores["mae"] for seed in seeds]
    assert statistics.over_seeds(seeds, "mae") == pytest.approx(
        (np.mean(totals), np.std(totals, ddof=1))
    )
    assert statistics.over_seeds(seeds[:1], "mae") == (totals[0], None)
