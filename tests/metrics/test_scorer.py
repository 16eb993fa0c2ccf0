import os
import re
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

from codbench.errors import CodbenchError
from codbench.metrics import Target, score, score_folders
from codbench.metrics.keys import SCORE_KEYS


def blobs(rng, shape):
    field = cv2.GaussianBlur(rng.normal(size=shape), (0, 0), rng.uniform(1, 6))
    return field > np.quantile(field, rng.uniform(0.3, 0.97))


def lines(rng, shape):
    canvas = np.zeros(shape, np.uint8)
    for ends in rng.integers(0, shape[::-1], (rng.integers(1, 4), 2, 2)).tolist():
        cv2.line(canvas, *ends, 1)
    return canvas > 0


def corner(rng, shape):
    mask = np.zeros(shape, bool)
    mask[: rng.integers(shape[0]) + 1, : rng.integers(shape[1]) + 1] = True
    return mask[:: rng.choice([-1, 1]), :: rng.choice([-1, 1])]


MASKS = {
    "several objects": blobs,
    "thin": lines,
    "touching edges": corner,
    "specks": lambda rng, shape: rng.random(shape) < rng.choice([0.003, 0.03, 0.5]),
    "one pixel": lambda rng, shape: (values := rng.random(shape)) == values.max(),
    "empty": lambda rng, shape: np.zeros(shape, bool),
    "full": lambda rng, shape: np.ones(shape, bool),
}
MAPS = {
    "soft": lambda rng, mask: cv2.GaussianBlur(np.roll(mask, 2, 1) * 255.0, (0, 0), 2),
    "binary": lambda rng, mask: blobs(rng, mask.shape) * 255,
    "perfect": lambda rng, mask: mask * 255,
    "inverted": lambda rng, mask: ~mask * 255,
    "constant": lambda rng, mask: np.full(mask.shape, rng.choice([0, 255, *rng.choice(256, 4)])),
    "noise": lambda rng, mask: rng.integers(0, 256, mask.shape),
    "narrow": lambda rng, mask: rng.integers(0, rng.integers(2, 9), mask.shape) + rng.integers(240),
    "plateaus": lambda rng, mask: rng.choice(256, 3)[corner(rng, mask.shape) + mask.astype(int)],
}


@pytest.mark.parametrize("kind_of_map", MAPS)
@pytest.mark.parametrize("kind_of_mask", MASKS)
def test_scores_are_those_of_pysodmetrics(agrees, kind_of_mask, kind_of_map):
    rng = np.random.default_rng(list(f"{kind_of_mask}{kind_of_map}".encode()))
    tiny, usual = rng.integers(2, 7, (8, 2)).tolist(), rng.integers(8, 130, (8, 2)).tolist()
    for shape in [(1, 2), (1, 40), (37, 1), (12, 420), (400, 9), *map(tuple, tiny + usual)]:
        mask = MASKS[kind_of_mask](rng, shape)
        pred = MAPS[kind_of_map](rng, mask).astype(np.uint8)
        agrees(score(pred, mask), [(pred, mask)])


def test_errors_far_from_a_small_object(agrees):
    mask = np.zeros((420, 500), bool)
    mask[200:215, 230:260] = True
    pred = np.maximum(mask * 255, np.random.default_rng(0).integers(0, 2, mask.shape))
    agrees(score(pred, mask), [(pred.astype(np.uint8), mask)])


@pytest.mark.parametrize("where", [np.s_[-1, 2:6], np.s_[2:6, -1], np.s_[-1, -1]])
def test_an_object_on_the_last_row_or_column_has_a_finite_score(where):
    mask = np.zeros((8, 9), bool)
    mask[where] = True
    assert score(mask, mask).s_measure == pytest.approx(1)
    assert score(~mask, mask).s_measure < 0.5


@pytest.mark.parametrize("truth", [False, True])
def test_an_image_of_one_pixel(truth):
    scores = score([[truth]], [[truth]])
    assert (scores.s_measure, scores.mae, scores.e_max) == (1, 0, 1)


def test_every_kind_of_array_scores_alike(sample):
    import torch

    pred, mask = sample(0)
    expected = score(pred, mask).scores
    for same in (
        pred / 255,
        (pred / 255).astype(np.float16),
        pred.astype(np.uint16) * 257,
        pred.tolist(),
        pred[None, None],
        pred[..., None],
        np.asfortranarray(pred),
        np.dstack([pred] * 3),
        Image.fromarray(pred).convert("RGBA"),
        torch.tensor(pred / 255, requires_grad=True),
    ):
        assert score(same, mask).scores == expected
    for same in (
        mask.astype(np.uint8),
        mask * 255,
        mask * 7,
        mask.astype(np.float32),
        np.dstack([mask] * 3),
        np.asfortranarray(mask),
        Image.fromarray(mask),
        torch.tensor(mask)[None],
        Target(mask),
    ):
        assert score(pred, same).scores == expected


def test_a_target_keeps_its_mask_when_the_callers_array_changes(sample):
    pred, mask = sample(0)
    expected, target = score(pred, mask).scores, Target(mask)
    mask[:] = False
    assert score(pred, target).scores == expected


def test_another_size_is_resized_bilinearly(sample, agrees):
    pred, mask = sample(1)
    square = cv2.resize(pred, (32, 32))
    agrees(score(square, mask), [(cv2.resize(square, mask.shape[::-1]), mask)])


@pytest.mark.parametrize(
    ("pred", "message"),
    [
        (np.zeros((6, 4), np.uint8), "4x6 and its mask is 6x4.*EXIF"),
        (np.full((4, 6), -3.5), "sigmoid"),
        (np.full((4, 6), 200.0), "from 0 to 1"),
        (np.full((4, 6), np.nan), "nan"),
        (np.full((4, 6), -1), "from -1"),
        (np.zeros((2, 4, 6)), r"\(2, 4, 6\)"),
        (np.zeros((0, 6)), r"\(0, 6\)"),
        ("a.png", "array of numbers"),
    ],
)
def test_a_map_that_cannot_be_meant_is_refused(pred, message):
    with pytest.raises(CodbenchError, match=message):
        score(pred, np.ones((4, 6), bool))


def test_scoring_needs_neither_torch_nor_a_writable_cache():
    code = (
        "import sys, numba.core.caching as caching\n"
        "def refuse(self): raise PermissionError\n"
        "caching._CacheLocator.ensure_cache_path = refuse\n"
        "from codbench.metrics import score, score_folders\n"
        "assert score([[0, 0]], [[0, 0]]).mae == 0 and 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True, env=os.environ)


def test_the_matlab_toolbox_values(real_data):
    folder = real_data.parent / "matlab-reference"
    printed = dict(re.findall(r"(\w+):(0\.\d+)", (folder / "expected.txt").read_text()))
    theirs = [
        "Smeasure",
        "wFmeasure",
        "MAE",
        "meanEm",
        "maxEm",
        "adpEm",
        "meanFm",
        "maxFm",
        "adpFm",
    ]
    ours = score_folders(folder / "preds", folder / "masks").scores
    assert [f"{ours[key]:.3f}" for key in SCORE_KEYS] == [printed[key] for key in theirs]


@pytest.mark.parametrize("step", [25, pytest.param(1, marks=pytest.mark.slow)])
def test_real_predictions(real_data, agrees, step):
    files = sorted(real_data.parent.glob("predictions/*/*/*.png"))
    assert files
    for file in files[::step]:
        pred = cv2.imread(str(file), 0)
        mask = cv2.imread(str(real_data / "TestDataset" / file.parent.name / "GT" / file.name), 0)
        resized = cv2.resize(pred, mask.shape[::-1])
        agrees(score(pred, mask), [(resized, mask > 128)])
