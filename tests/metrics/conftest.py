import warnings

import numpy as np
import pytest

from codbench.io.images import write_png


@pytest.fixture(scope="session")
def reference():
    """PySODMetrics' scores and curves for a list of (uint8 map, bool mask), under our names."""
    import py_sod_metrics as sod

    def evaluate(pairs):
        overlap = dict(with_dynamic=False, with_adaptive=False, with_binary=True)
        handlers = {"iou": sod.IOUHandler(**overlap), "dice": sod.DICEHandler(**overlap)}
        found = {}
        with warnings.catch_warnings(action="ignore"):
            metrics = [sod.Smeasure(), sod.WeightedFmeasure(), sod.MAE(), sod.Emeasure()]
            for metric in [*metrics, sod.Fmeasure(), sod.FmeasureV2(handlers)]:
                for pred, mask in pairs:
                    metric.step(pred, mask.astype(np.uint8) * 255)
                found |= metric.get_results()
        scores = dict(s_measure=found["sm"], weighted_f=found["wfm"], mae=found["mae"])
        scores |= {key: found[key]["binary"] for key in handlers}
        curves = dict(precision=found["pr"]["p"][::-1], recall=found["pr"]["r"][::-1])
        for key in "ef":
            curves[key] = curve = found[f"{key}m"]["curve"][::-1]
            scores[f"{key}_mean"], scores[f"{key}_max"] = curve.mean(), curve.max()
            scores[f"{key}_adaptive"] = found[f"{key}m"]["adp"]
        return scores, curves

    return evaluate


@pytest.fixture(scope="session")
def agrees(reference):
    """Asserts that scores and curves are PySODMetrics', except where it has NaN."""

    def check(ours, pairs, tolerance=1e-9):
        scores, curves = reference(pairs)
        assert np.isfinite(list(ours.scores.values())).all()
        if np.isnan(scores["s_measure"]):
            scores["s_measure"] = ours.s_measure
        assert ours.scores == pytest.approx(scores, abs=tolerance, rel=0)
        for key, curve in curves.items():
            np.testing.assert_allclose(ours.curves[key], curve, atol=tolerance, rtol=0)

    return check


@pytest.fixture(scope="session")
def sample():
    """A seeded (uint8 map, bool mask); a higher `noise` gives a worse map of the same mask."""

    def make(seed, noise=0.2):
        rng = np.random.default_rng(seed)
        y, x = np.indices(rng.integers(40, 60, 2) + np.array([0, 25]))
        distance = np.hypot(y - rng.uniform(12, 28), x - rng.uniform(15, 45)) / rng.uniform(7, 12)
        pred = 1.5 - distance + rng.normal(0, noise, y.shape)
        return (pred.clip(0, 1) * 255).astype(np.uint8), distance < 1

    return make


@pytest.fixture
def write_set(sample):
    """Writes samples as PNG files, and returns them."""

    def write(preds, masks, seeds=range(3), noise=0.2, name="im{}.png"):
        pairs = [sample(seed, noise) for seed in seeds]
        for seed, (pred, mask) in zip(seeds, pairs, strict=True):
            write_png(preds / name.format(seed), pred)
            write_png(masks / f"im{seed}.png", mask)
        return pairs

    return write
