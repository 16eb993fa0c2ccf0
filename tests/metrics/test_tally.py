import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import py_sod_metrics as sod
import pytest

from codbench.errors import CodbenchError
from codbench.io.digests import array_digest, set_fingerprint
from codbench.metrics import Tally
from codbench.results.from_scores import make_record
from codbench.results.store import read_record, write_record


@pytest.fixture
def pairs(sample):
    return {f"im{seed}": sample(seed, noise=seed / 10) for seed in range(8)}


def tally_of(items, **options):
    tally = Tally(**options)
    for name, pair in items:
        tally.add(name, *pair)
    return tally


def everything(scores):
    fingerprints = scores.masks_fingerprint, scores.maps_fingerprint
    return scores.scores, scores.curves, scores.names, scores.per_image, fingerprints


def test_a_set_scores_as_in_pysodmetrics(pairs, agrees):
    agrees(tally_of(pairs.items()).result(), pairs.values())


def test_each_score_is_the_mean_of_its_per_image_values(pairs):
    scores = tally_of(pairs.items()).result()
    means = {key: np.mean(values) for key, values in scores.per_image.items()}
    assert means == pytest.approx(scores.scores, abs=1e-7)


def test_neither_order_nor_threads_nor_merging_changes_a_bit(pairs):
    items = list(pairs.items())
    expected = everything(tally_of(items).result())
    threaded = Tally()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: threaded.add(name, *pairs[name]), reversed(pairs)))
    merged = tally_of(items[5:])
    merged.merge(pickle.loads(pickle.dumps(tally_of(items[:5]))))
    merged.merge(Tally())
    assert everything(threaded.result()) == everything(merged.result()) == expected


def test_fingerprints_cover_names_and_pixels(pairs):
    scores = tally_of(pairs.items()).result()
    for side, found in enumerate((scores.maps_fingerprint, scores.masks_fingerprint)):
        assert found == set_fingerprint({n: array_digest(pair[side]) for n, pair in pairs.items()})


def test_resized_maps_and_empty_masks_are_listed(pairs):
    pred, mask = pairs["im0"]
    odd = {"small": (pred[::2, ::2], mask), "blank": (pred, mask & False)}
    scores = tally_of((pairs | odd).items()).result()
    assert (scores.n, scores.resized, scores.empty) == (10, ["small"], ["blank"])


def test_an_image_cannot_count_twice_and_a_set_cannot_be_empty(pairs):
    tally = tally_of(pairs.items())
    before = everything(tally.result())
    with pytest.raises(CodbenchError, match="twice: im3"):
        tally.add("im3", *pairs["im3"])
    assert everything(tally.result()) == before
    with pytest.raises(CodbenchError, match="No prediction"):
        Tally().result()


def test_no_pixels_are_kept():
    mask = np.eye(500, dtype=bool)
    tally = tally_of([("first", (mask, mask))])
    tracemalloc.start()
    for name in range(30):
        tally.add(str(name), mask.copy(), mask.copy())
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < mask.nbytes


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("shape", [(1, 9), (7, 5), (33, 64), (100, 601), (1030, 31)])
def test_msiou_is_that_of_pysodmetrics(shape):
    rng = np.random.default_rng(shape)
    for density in (0, 0.001, 0.05, 0.6, 1):
        mask = rng.random(shape) < density
        pred = ((rng.random(shape) < density) * rng.integers(0, 200, shape) + 20).astype(np.uint8)
        theirs = sod.MSIoU(with_dynamic=False, with_adaptive=False, with_binary=True)
        theirs.step(pred, mask.astype(np.uint8) * 255)
        ours = tally_of([("a", (pred, mask))], rare=["msiou"]).result().scores["msiou"]
        assert ours == pytest.approx(theirs.get_results()["binary"], abs=1e-12)


def test_rarer_scores_by_name(pairs):
    pred, mask = pairs["im3"]
    photo = np.random.default_rng(0).integers(100, 130, (*mask.shape, 3), np.uint8)
    theirs = {
        "hce": (sod.HumanCorrectionEffortMeasure(), {}),
        "context": (sod.ContextMeasure(), {}),
        "camouflage_context": (sod.CamouflageContextMeasure(), {"img": photo}),
    }
    ours = tally_of([("a", (pred, mask, photo))], rare=list(theirs)).result().scores
    for key, (metric, extra) in theirs.items():
        metric.step(pred, mask.astype(np.uint8) * 255, **extra)
        assert [ours[key]] == list(metric.get_results().values())
    with pytest.raises(CodbenchError, match="Did you mean msiou"):
        Tally(rare=["msio"])


def test_a_record_holds_the_scores(pairs, tmp_path):
    scores = tally_of(pairs.items()).result()
    record = make_record(scores, method="Net", test_name="CAMO", expected=250, seed=3)
    stored = read_record(write_record(tmp_path, record))
    assert (stored.scores, stored.names, stored.seed) == (scores.scores, list(pairs), 3)
    assert stored.test_set.extent == "8 of 250"
    assert stored.per_image["mae"] == pytest.approx(scores.per_image["mae"], abs=1e-6)
