import cv2
import numpy as np
import pytest
from scipy.optimize import least_squares

from codbench.errors import CodbenchError
from codbench.geometry import size_of
from codbench.io.layouts import find_standard_split
from codbench.prompts import PROMPT_TYPES, STYLES, paint, simulate
from codbench.prompts.bezier import deform, fit_cubic
from codbench.prompts.prompt_set import marks_as_json

Y, X = np.mgrid[:240, :320]
BODY = np.hypot((X - 110) / 1.5, Y - 120) < 50
RING = (np.hypot(X - 160, Y - 120) < 90) & (np.hypot(X - 160, Y - 120) > 50)
PAIR = BODY | (np.hypot(X - 270, Y - 50) < 30)
ODD_MASKS = {
    "one pixel": (X == 319) & (Y == 239),
    "a line": Y == 0,
    "full": X >= 0,
    "noise": np.random.default_rng(0).random(X.shape) < 0.3,
    "scattered pixels": (X % 40 == 0) & (Y % 40 == 0),
    "tiny image": np.ones((1, 1), bool),
    "a view": PAIR.T[::-1],
}


def made(mask, kind, style, seed=0):
    return simulate(mask, kind, style, np.random.default_rng(seed))


def painted(prompt, mask):
    return np.any([paint(marks, size_of(mask)) for marks in prompt.objects], axis=0)


def filled_iou(mask, style, seed=0):
    region = painted(made(mask, "sketch", style, seed), mask)
    return np.count_nonzero(region & mask) / np.count_nonzero(region | mask)


@pytest.mark.parametrize("mask", [BODY, RING, PAIR, ODD_MASKS["full"], ODD_MASKS["one pixel"]])
def test_edges_fill_back_to_the_mask(mask):
    assert filled_iou(mask, "edges") == 1


def test_rougher_levels_fit_worse():
    levels = ("careful", "rough", "sloppy")
    means = [np.mean([filled_iou(BODY, level, seed) for seed in range(20)]) for level in levels]
    assert 1 > means[0] > means[1] + 0.05 > means[2] + 0.1 > 0.6


@pytest.mark.parametrize(("level", "target"), [("careful", 0.85), ("rough", 0.75), ("sloppy", 0.6)])
def test_levels_are_calibrated_on_training_masks(real_data, level, target):
    pairs = find_standard_split(real_data, "train").pairs
    chosen = pairs[:: max(1, len(pairs) // 150)]
    mean = np.mean([filled_iou(p.upright_mask(), level, seed) for seed, p in enumerate(chosen)])
    assert mean == pytest.approx(target, abs=0.025)


@pytest.mark.parametrize("kind", PROMPT_TYPES)
def test_the_seed_decides_and_each_object_gets_its_marks(kind):
    first, again, other = (
        [marks_as_json(marks) for marks in made(PAIR, kind, "rough", seed).objects]
        for seed in (1, 1, 2)
    )
    assert first == again != other
    assert [list(marks) for marks in first] == [[kind], [kind]]


def test_box_and_point_are_those_of_the_sketch():
    sketch, box, point = (made(PAIR, k, "sloppy").objects[1] for k in ("sketch", "box", "point"))
    line = np.concatenate(sketch.sketch)
    assert box.box.tolist() == [*line.min(axis=0), *line.max(axis=0)]
    np.testing.assert_allclose(point.point[0], (line.min(axis=0) + line.max(axis=0)) / 2)


def test_a_thin_occluder_does_not_split_an_object_and_specks_are_none():
    mask = BODY & (abs(X - 110) > 1) | ((X == 300) & (Y == 200))
    assert len(made(mask, "box", "edges").objects) == 1


@pytest.mark.parametrize("seed", range(8))
def test_clicks_and_scribbles_lie_inside_where_the_centre_does_not(seed):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).random(X.shape), (0, 0), 9)
    for mask in (RING, noise > np.quantile(noise, 0.7)):
        points = [marks.point for marks in made(mask, "point", "click", seed).objects]
        points += [s for o in made(mask, "scribble", "sloppy", seed).objects for s in o.scribble]
        x, y = np.concatenate(points).astype(int).T
        assert mask[y, x].all()
    x, y = made(RING, "point", "careful", seed).objects[0].point[0].astype(int)
    assert not RING[y, x]


@pytest.mark.parametrize("mask", [BODY, RING, PAIR])
@pytest.mark.parametrize("kind", ["sketch", "box"])
def test_a_wrong_place_is_clear_of_the_object(mask, kind):
    region = painted(made(mask, kind, "wrong-place"), mask)
    assert region.sum() > 200 and not (region & mask).any()


def test_nothing_to_mark_gives_an_empty_prompt():
    assert made(BODY, "sketch", "empty").objects == made(X < 0, "box", "rough").objects == ()


@pytest.mark.parametrize("name", ODD_MASKS)
def test_every_style_marks_an_odd_mask_within_the_image(name):
    mask = ODD_MASKS[name]
    for style in STYLES.keys() - {"empty"}:
        for kind in ["point"] if style == "click" else ["sketch", "scribble"]:
            objects = made(mask, kind, style).objects
            points = np.concatenate([p for o in objects for p in (o.point, *o.sketch, *o.scribble)])
            assert (points >= -0.5).all() and (points <= np.subtract(size_of(mask), 0.5)).all()


def test_the_cubic_is_the_least_squares_one():
    path = np.random.default_rng(0).uniform(0, 3, (20, 2)).cumsum(axis=0)
    along = np.r_[0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()]
    t = along[:, None] / along[-1]

    def residuals(pivots):
        curve = (1 - t) ** 3 * path[0] + 3 * t * (1 - t) ** 2 * pivots[:2]
        return (curve + 3 * t**2 * (1 - t) * pivots[2:] + t**3 * path[-1] - path).ravel()

    expected = [path[0], *least_squares(residuals, np.zeros(4)).x.reshape(2, 2), path[-1]]
    np.testing.assert_allclose(fit_cubic(path), expected, atol=1e-5)


@pytest.mark.parametrize(("patches", "curves"), [(36, 6), (64, 8), (81, 9)])
@pytest.mark.parametrize(("rows", "k"), [(256, 0), (256, 8), (1024, 20)])
def test_a_curve_per_patch_is_displaced_by_k_per_256_rows(patches, curves, rows, k):
    line = np.array([[0, 0.3], [1, 0.3]]) * (rows - 1)
    deformed = deform((line,), (rows, rows), np.random.default_rng(0), k, patches)
    strayed = np.abs(np.concatenate(deformed)[:, 1] - line[0, 1]).max() * 256 / rows
    assert len(deformed) == curves
    assert 0.25 * k <= strayed <= 0.75 * k + 0.6  # the pivots' weights add up to at most 3/4


def test_bezier_sketches_stay_near_the_mask():
    assert filled_iou(BODY, "bezier") > max(0.9, filled_iou(BODY, dict(name="bezier", k=20)))


@pytest.mark.parametrize(
    ("kind", "style", "message"),
    [
        ("sketch", "ruogh", "Did you mean rough"),
        ("boxes", "rough", "Did you mean box"),
        ("box", "click", "gives points"),
        ("sketch", dict(name="bezier", K=8), "Did you mean k"),
        ("sketch", dict(name="bezier", patches=50), "square"),
        ("sketch", dict(name="bezier", k="8"), "number"),
        ("sketch", dict(name="hand", roughness=float("nan")), "number"),
    ],
)
def test_mistakes_are_named(kind, style, message):
    with pytest.raises(CodbenchError, match=message):
        made(BODY, kind, style)
