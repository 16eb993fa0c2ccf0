import cv2
import numpy as np
import pytest
from scipy import ndimage

from codbench.annotate.annotation import Answer, LabelledObject, Stroke
from codbench.annotate.masks import image_mask, object_mask, prompt_of, trace
from codbench.prompts.prompt_set import marks_as_json

CLICK = Stroke(tool="point", points=[(1, 1)])


def through_outline(prediction, size):
    outline = [line.tolist() for line in trace(prediction, size)]
    return object_mask(LabelledObject(strokes=[CLICK], answer=Answer(outline=outline)), size)


@pytest.mark.parametrize("seed", range(40))
def test_the_outline_holds_exactly_the_pixels_above_one_half(seed):
    rng = np.random.default_rng(seed)
    size = tuple(rng.integers(1, 90, 2).tolist())
    field = ndimage.gaussian_filter(rng.normal(size=size[::-1]), seed % 4)
    gain = rng.choice([3, 100, 1e5]) / np.abs(field).max()  # faint, soft and hard maps
    prediction = np.clip(128 + gain * field, 0, 255).astype(np.uint8)
    assert np.array_equal(through_outline(prediction, size), prediction > 127)


@pytest.mark.parametrize("value", [0, 255])
def test_an_empty_or_full_map_stays_so_on_a_larger_photo(value):
    mask = through_outline(np.full((20, 30), value, np.uint8), (300, 200))
    assert (mask == bool(value)).all()


def test_on_a_larger_photo_the_outline_follows_the_enlarged_map():
    field = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(100, 150)), 6)
    prediction = np.clip(128 + 4000 * field, 0, 255).astype(np.uint8)
    expected = cv2.resize(prediction.astype(np.float32), (900, 600)) > 127.5
    wrong = through_outline(prediction, (900, 600)) != expected
    assert wrong.mean() < 0.005


@pytest.mark.parametrize("width", [1, 3, 8, 21, 40])
def test_the_brush_is_as_wide_as_the_page_shows_it(width):
    dab = Stroke(tool="brush", points=[(30, 50), (70, 50)], width=width)
    y, x = np.mgrid[:100, :100]
    distance = np.hypot(x - np.clip(x, 30, 70), y - 50)
    mask = object_mask(LabelledObject(strokes=[dab]), (100, 100))
    assert mask[distance <= width / 2 - 1].all() and mask[50, 50]
    assert not mask[distance > width / 2 + 1].any()


def test_brushes_apply_in_order_and_to_their_own_object(rectangle):
    erase = Stroke(tool="eraser", points=[(20, 20)], width=15)
    mend = Stroke(tool="brush", points=[(20, 20)], width=3)
    first = rectangle(0, 0, 40, 40, erase, mend)
    assert object_mask(first, (60, 60))[20, [20, 25, 35]].tolist() == [True, False, True]
    assert image_mask([rectangle(24, 18, 27, 22), first], (60, 60))[20, 25]


def test_strokes_become_the_marks_of_a_prompt():
    line = [(1, 2), (3, 4)]
    strokes = [
        Stroke(tool="box", points=line),
        Stroke(tool="box", points=[(9, 8), (5, 6)]),
        Stroke(tool="background", points=[(7, 7)]),
        Stroke(tool="brush", points=line, width=2),
        *(Stroke(tool=tool, points=line) for tool in ("sketch", "scribble", "background")),
        CLICK,
    ]
    assert marks_as_json(prompt_of(strokes)) == {
        "point": [[1, 1]],
        "box": [5, 6, 9, 8],
        "background_point": [[7, 7]],
        **{kind: [[[1, 2], [3, 4]]] for kind in ("sketch", "scribble", "background_scribble")},
    }
