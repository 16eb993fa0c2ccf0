import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt

from codbench.prompts import ObjectPrompt, draw_marks, fill_sketch, paint, signed_distance

SIZE = (200, 160)
Y, X = np.mgrid[: SIZE[1], : SIZE[0]]


def arc(start=0, stop=360, radius=50, centre=(100, 80)):
    angles = np.radians(np.linspace(start, stop, 80))
    return centre + np.stack([np.cos(angles), np.sin(angles)], axis=1) * np.c_[radius]


def disc(radius=50, centre=(100, 80)):
    return np.hypot(X - centre[0], Y - centre[1]) <= radius


def iou(a, b):
    return (a & b).sum() / (a | b).sum()


DISCS = {
    "closed": [arc()],
    "open": [arc(0, 300)],
    "overshooting": [arc(0, 430, np.linspace(51, 49, 80))],
    "twice round": [arc(0, 720, np.linspace(51, 48, 80))],
    "drawn over again": [arc(), arc(radius=49, centre=(102, 80))],
    "halves": [arc(0, 175), arc(355, 180)],
    "overlapping thirds": [arc(0, 135), arc(240, 375), arc(120, 255)],
    "short dashes": [arc(start, start + 12) for start in range(0, 360, 30)],
    "with a stray dot": [arc(), [[100, 80]]],
    "with legs": [arc(), [[150, 80], [190, 80]], [[100, 130], [100, 158]], [[50, 80], [5, 80]]],
}


@pytest.mark.parametrize("way", DISCS)
def test_any_way_of_circling_gives_the_disc(way):
    assert iou(fill_sketch(DISCS[way], SIZE), disc()) > 0.93


@pytest.mark.parametrize("seed", range(10))
def test_order_and_direction_of_strokes_do_not_matter(seed):
    rng = np.random.default_rng(seed)
    cuts = np.arange(0, 361, 45) + np.r_[0, rng.uniform(-15, 15, 7), 0]
    strokes = [arc(cuts[i], cuts[i + 1] - 4)[:: rng.choice([-1, 1])] for i in rng.permutation(8)]
    assert iou(fill_sketch(strokes, SIZE), disc()) > 0.97


@pytest.mark.parametrize("seed", range(10))
def test_a_self_crossing_line_fills_what_it_winds_about(seed):
    corners = np.random.default_rng(seed).uniform(-40, 240, (9, 2))
    line = np.concatenate([corners, corners[:1]])
    rays = (line @ (1, 1j))[:, None, None] - (X + 1j * Y)
    wound = np.abs(np.angle(rays[1:] / rays[:-1]).sum(axis=0)) > np.pi
    ink = draw_marks(ObjectPrompt(sketch=[line]), SIZE, thickness=1) > 0
    assert (fill_sketch([line], SIZE) == wound | ink).all()


def test_holes_islands_and_separate_parts():
    strokes = [arc(radius=10), arc(0, 340, 30), arc(radius=60), arc(radius=12, centre=(183, 20))]
    expected = disc(60) & ~disc(30) | disc(10) | disc(12, (183, 20))
    assert iou(fill_sketch(strokes, SIZE), expected) > 0.95


def test_strokes_may_leave_the_image():
    assert iou(fill_sketch([arc(centre=(10, 150))], SIZE), disc(centre=(10, 150))) > 0.97
    assert fill_sketch([arc(radius=900)], SIZE).all()
    assert not fill_sketch([arc(centre=(-500, 0))], SIZE).any()


@pytest.mark.parametrize(
    ("start", "corner"), [(0, (0, 0)), (1, (199, 0)), (2, (199, 159)), (3, (0, 159))]
)
@pytest.mark.parametrize("step", [1, -1])
def test_an_outline_that_the_frame_cuts_off_closes_along_the_border(start, corner, step):
    stroke = arc(start * 90, start * 90 + 90, 70, corner)[::step]
    assert iou(fill_sketch([stroke], SIZE), disc(70, corner)) > 0.97


def test_a_sketch_without_area_is_its_own_line():
    assert not fill_sketch([], SIZE).any()
    assert np.argwhere(fill_sketch([[[5, 7]]], SIZE)).tolist() == [[7, 5]]
    assert fill_sketch([[[5, 7], [14, 7]]], SIZE).sum() == 10


def test_a_box_paints_exactly_its_pixels_and_draws_its_rim():
    box = ObjectPrompt(box=[20, 30, 60, 50])
    assert (paint(box, SIZE) == (abs(X - 40) <= 20) & (abs(Y - 40) <= 10)).all()
    assert np.count_nonzero(draw_marks(box, SIZE, thickness=1)) == 2 * (40 + 20)


@pytest.mark.parametrize("marks", [dict(point=[60, 40]), dict(scribble=[[[20, 40], [100, 40]]])])
def test_points_and_scribbles_paint_around_their_ink(marks):
    region, ink = paint(ObjectPrompt(**marks), SIZE), draw_marks(ObjectPrompt(**marks), SIZE) > 0
    assert region[ink].all() and region.sum() > 5 * ink.sum() > 0
    np.testing.assert_allclose([X[region].mean(), Y[region].mean()], [60, 40], atol=0.6)


def test_background_marks_are_taken_out_and_drawn_apart():
    marks = ObjectPrompt(
        sketch=[arc()], background_point=[80, 80], background_scribble=[[[120, 60], [120, 100]]]
    )
    assert paint(marks, SIZE)[80, [80, 100, 120]].tolist() == [False, True, False]
    assert draw_marks(marks, SIZE, background=True)[80, [80, 120, 150]].tolist() == [255, 255, 0]
    assert draw_marks(marks, SIZE)[80, [80, 120, 150]].tolist() == [0, 0, 255]


@pytest.mark.parametrize("region", [disc(), disc(60) & ~disc(20), disc(70, (0, 0)), X > 150])
def test_signed_distance_agrees_with_scipy(region):
    inside, outside = distance_transform_edt(region), distance_transform_edt(~region)
    distance = signed_distance(region)
    assert distance.dtype == np.float32 and ((distance > 0) == region).all()
    np.testing.assert_allclose(abs(distance) + 0.5, inside + outside, rtol=0.02)


def test_signed_distance_is_finite_without_an_edge():
    assert (signed_distance(np.zeros((3, 4), bool)) == -5).all()
    assert (signed_distance(np.ones((3, 4), bool)) == 5).all()
