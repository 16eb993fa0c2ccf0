import json
import pickle

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from codbench.errors import CodbenchError
from codbench.geometry import size_of
from codbench.io.images import write_png
from codbench.io.layouts import find_standard_split
from codbench.io.pairing import Pair
from codbench.prompts import (
    PROMPT_TYPES,
    ImagePrompt,
    ObjectPrompt,
    Prompt,
    PromptSet,
    open_prompts,
    paint,
    prompt_file,
    read_prompts,
)
from codbench.prompts.prompt_set import marks_as_json

SIZE = (200, 100)
Y, X = np.mgrid[:100, :200]
DISC = np.hypot(X - 60, Y - 50) <= 35


def square(left, top, side):
    return [[left, top], [left + side, top], [left + side, top + side], [left, top + side]]


def marks(prompts, kind, stem="a", size=SIZE):
    return [marks_as_json(each) for each in prompts.prompt(stem, kind, size).objects]


def filled_iou(prompt, mask):
    region = np.any([paint(each, size_of(mask)) for each in prompt.objects], axis=0)
    return (region & mask).sum() / (region | mask).sum()


@pytest.fixture
def file_of(tmp_path):
    def write(entry, **top):
        path = tmp_path / "mine.json"
        path.write_text(json.dumps({"format": 1, "images": {"a": {"size": SIZE, **entry}}, **top}))
        return path

    return write


@pytest.fixture
def pairs(tmp_path):
    for stem in "ab":
        write_png(tmp_path / f"{stem}.png", DISC)
    return [Pair(stem, tmp_path / f"{stem}.png", tmp_path / f"{stem}.png") for stem in "ab"]


def test_a_labellers_set_survives_saving(tmp_path):
    objects = (
        ObjectPrompt(box=[1, 2, 30.123, 40], background_point=[5, 5]),
        ObjectPrompt(sketch=[square(50, 10, 30)], background_scribble=[[[1, 1], [2, 2]]]),
    )
    images = {
        "é x.png": ImagePrompt(Prompt(objects), SIZE, 21.5, 4),
        "b": ImagePrompt(Prompt(), SIZE),
    }
    PromptSet("any", "human", images, subset=True).save(tmp_path / "new" / "drawn.json")
    read = read_prompts(tmp_path / "new" / "drawn.json")
    assert (read.name, read.origin, read.subset) == ("drawn", "human", True)
    assert [read.seconds(stem) for stem in read.names] == [None, 21.5]
    assert read.images["é x.png"].seconds_to_first_stroke == 4
    assert marks(read, "box", "é x.png") == [
        {"box": [1, 2, 30.12, 40], "background_point": [[5, 5]]},
        {"box": [50, 10, 80, 40], "background_scribble": [[[1, 1], [2, 2]]]},
    ]
    assert marks(read, "scribble", "b") == []


def test_loose_marks_are_sorted_into_objects(file_of):
    outer, hole, other = square(10, 10, 80), square(40, 40, 20), square(120, 10, 40)
    entry = {"sketch": [hole, other, outer], "point": [[130, 20], [20, 20], [80, 80]]}
    prompts = read_prompts(file_of(entry))
    assert prompts.origin == "not stated"
    assert marks(prompts, "sketch") == [{"sketch": [hole, outer]}, {"sketch": [other]}]
    assert marks(prompts, "point") == [{"point": [[20, 20], [80, 80]]}, {"point": [[130, 20]]}]
    assert marks(prompts, "box") == [{"box": [10, 10, 90, 90]}, {"box": [120, 10, 160, 50]}]


@pytest.mark.parametrize(("box", "count"), [([1, 2, 3, 4], 1), ([[1, 2, 3, 4], [5, 6, 7, 8]], 2)])
def test_an_image_takes_a_box_or_several(file_of, box, count):
    assert len(marks(read_prompts(file_of({"box": box})), "box")) == count


def test_prompts_follow_a_resized_image_but_not_a_turned_one(file_of):
    prompts = read_prompts(file_of({"point": [[199, 0]]}))
    assert marks(prompts, "point", size=(600, 300)) == [{"point": [[598, 1]]}]
    with pytest.raises(CodbenchError, match=r"200x100.*100x200"):
        prompts.prompt("a", "point", (100, 200))


def test_what_is_missing_is_an_error_unless_declared(file_of, pairs):
    path = file_of({"point": [[5, 5]]})
    with pytest.raises(CodbenchError, match="no sketch for a, only: point"):
        read_prompts(path).prompt("a", "sketch", SIZE)
    with pytest.raises(CodbenchError, match="no prompt for b"):
        read_prompts(path).prompt("b", "point", SIZE)
    with pytest.raises(CodbenchError, match="1 of the 2 images: b"):
        open_prompts(path, pairs, "point")
    assert open_prompts(dict(source=path, subset=True), pairs, "point").subset
    assert open_prompts(file_of({}, subset=True), pairs, "point").names == ("a",)


@pytest.mark.parametrize(
    ("entry", "top", "message"),
    [
        ({}, {"format": 2}, '"format": 1'),
        ({}, {"origin": "me"}, "origin"),
        ({}, {"images": {"a": {"size": SIZE}, "a.jpg": {"size": SIZE}}}, "twice"),
        ({"sketches": []}, {}, "image a.*Did you mean sketch"),
        ({"size": [0, 5]}, {}, "image a: size"),
        ({"point": [[float("nan"), 1]]}, {}, "image a: point.*finite"),
        ({"point": [[1e12, 1]]}, {}, "image a.*within"),
        ({"point": [[0.25, 0.5]]}, {}, "image a.*pixels"),
        ({"point": [[500, 400]]}, {}, "image a.*outside"),
        ({"box": [1, 2, 3]}, {}, "image a: box"),
        ({"sketch": square(0, 0, 5)}, {}, "image a: sketch"),
        ({"point": [[1, 1]], "objects": [{"point": [[2, 2]]}]}, {}, "one place"),
    ],
)
def test_a_faulty_file_is_named_with_its_fault(file_of, entry, top, message):
    with pytest.raises(CodbenchError, match=rf"mine\.json.*{message}"):
        read_prompts(file_of(entry, **top))


def test_truncated_and_oversized_files_are_refused(file_of, monkeypatch):
    path = file_of({})
    path.write_text(path.read_text()[:-3])
    with pytest.raises(CodbenchError, match="not JSON"):
        read_prompts(path)
    monkeypatch.setattr(prompt_file, "MAX_BYTES", 10)
    with pytest.raises(CodbenchError, match="limit"):
        read_prompts(path)


@pytest.mark.parametrize("kind", PROMPT_TYPES)
def test_simulated_prompts_depend_on_stem_and_style_alone(pairs, tmp_path, kind):
    both, one = open_prompts("rough", pairs, kind), open_prompts({"name": "rough"}, pairs[1:], kind)
    both.save(tmp_path / "saved.json")
    saved = read_prompts(tmp_path / "saved.json")
    assert (both.name, saved.origin) == ("rough", "simulated")
    assert marks(both, kind, "a") != marks(both, kind, "b") == marks(one, kind, "b")
    assert (paint(*saved.prompt("a", kind, SIZE).objects, SIZE) & DISC).any()
    assert len({each.fingerprint(["b"], kind) for each in (both, one, saved)}) == 1
    assert both.fingerprint("ab", kind) == saved.fingerprint("ba", kind)
    assert both.fingerprint("b", kind) != open_prompts("sloppy", pairs, kind).fingerprint("b", kind)


def test_a_styles_name_shows_its_changed_parameters(pairs):
    assert open_prompts(dict(name="bezier", k=8.0), pairs, "box").name == "bezier"
    assert open_prompts(dict(name="bezier", k=20), pairs, "box").name == "bezier-k20"


@pytest.mark.parametrize(
    "source",
    [
        dict(name="bezier", k=2.5, patches=36),
        dict(name="hand", roughness=(0.25, 1)),
        dict(name="wrong-place", roughness=0),
        dict(source="careful", perturb=20),
    ],
)
def test_a_sets_name_opens_it_again(pairs, source):
    first = open_prompts(source, pairs, "sketch")
    again = open_prompts(first.name, pairs, "sketch")
    assert again.name == first.name
    assert again.fingerprint("ab", "sketch") == first.fingerprint("ab", "sketch")


def test_stronger_perturbation_strays_further(pairs):
    weak, again, strong = (
        open_prompts(dict(source="edges", perturb=k), pairs, "sketch") for k in (8, 8, 20)
    )
    assert (strong.name, strong.origin) == ("edges-perturb20", "simulated")
    assert marks(weak, "sketch") == marks(pickle.loads(pickle.dumps(again)), "sketch")
    fits = [filled_iou(each.prompt("a", "sketch", SIZE), DISC) for each in (weak, strong)]
    assert 1 > fits[0] > fits[1] > 0.7


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("camo-blnd", "Did you mean camo-blind"),
        (dict(source="rough", pertub=8), "Did you mean perturb"),
        (dict(source="rough", origin="human"), "are simulated, not human"),
        (None, "style"),
    ],
)
def test_a_wrong_source_is_explained(pairs, source, message):
    with pytest.raises(CodbenchError, match=message):
        open_prompts(source, pairs, "sketch")


@pytest.mark.parametrize(("name", "images"), [("camo-blind", 248), ("train-blind", 459)])
def test_a_shipped_set_has_every_type_for_every_image(name, images):
    prompts = open_prompts(name, [], "sketch")
    assert (len(prompts.names), prompts.origin, prompts.subset) == (images, "model-labelled", True)
    assert len({prompts.fingerprint(prompts.names, kind) for kind in PROMPT_TYPES}) == 4


def test_the_shipped_sketches_fill_as_their_polygons_do(real_data):
    pairs = find_standard_split(real_data, "CAMO").pairs[::4]
    prompts = open_prompts("camo-blind", pairs, "sketch")
    for pair in (pair for pair in pairs if pair.name in prompts):
        prompt = prompts.prompt(pair.name, "sketch", size := pair.image_size())
        polygons = [np.rint(s).astype(np.int32) for each in prompt.objects for s in each.sketch]
        expected = cv2.fillPoly(np.zeros(size[::-1], np.uint8), polygons, 1)
        assert filled_iou(prompt, expected > 0) > 0.95


@pytest.mark.parametrize(
    ("mode", "paper", "pen"),
    [
        ("L", 255, 0),
        ("L", 0, 255),
        ("1", 1, 0),
        ("L", 230, 150),
        ("RGB", "white", "red"),
        ("RGB", "white", "yellow"),
        ("RGB", "black", "blue"),
        ("RGBA", (0, 0, 0, 0), (0, 0, 0, 255)),
        ("RGBA", (255, 255, 255, 0), (0, 0, 255, 255)),
    ],
)
@pytest.mark.parametrize(("zoom", "degrees"), [(1, 360), (8, 320)])
def test_drawn_sketches_in_any_colours(tmp_path, mode, paper, pen, zoom, degrees):
    picture = Image.new(mode, (200 * zoom, 100 * zoom), paper)
    ImageDraw.Draw(picture).arc([v * zoom for v in (24, 14, 96, 86)], 0, degrees, pen, 3)
    picture.save(tmp_path / "a.png")
    prompts = read_prompts(tmp_path)
    assert filled_iou(prompts.prompt("a", "sketch", SIZE), DISC) > 0.92
    np.testing.assert_allclose(marks(prompts, "box")[0]["box"], [25, 15, 95, 85], atol=1.5)


def test_drawn_holes_and_several_objects(tmp_path):
    ink = np.zeros(SIZE[::-1], np.uint8)
    for centre, radius in [((60, 50), 35), ((60, 50), 15), ((150, 50), 25)]:
        cv2.circle(ink, centre, radius, 255, 2)
    write_png(tmp_path / "a.png", ink)
    prompt = read_prompts(tmp_path).prompt("a", "sketch", SIZE)
    expected = DISC & (np.hypot(X - 60, Y - 50) > 15) | (np.hypot(X - 150, Y - 50) <= 25)
    assert len(prompt.objects) == 2 and filled_iou(prompt, expected) > 0.93


def test_drawn_loops_that_touch_are_one_object(tmp_path):
    ink = np.zeros(SIZE[::-1], np.uint8)
    for centre, radius in [((60, 50), 35), ((110, 50), 15), ((60, 9), 6)]:
        cv2.circle(ink, centre, radius, 255, 2)
    write_png(tmp_path / "a.png", ink)
    (found,) = marks(read_prompts(tmp_path), "box")
    np.testing.assert_allclose(found["box"], [25, 3, 125, 85], atol=1.5)


@pytest.mark.parametrize("palette", [None, [0, 0, 0, 255, 0, 0, 0, 255, 0]])
def test_s_cod_scribbles(tmp_path, palette):
    labels = np.zeros(SIZE[::-1], np.uint8)
    labels[48:53, 30:90], labels[10:90, 148:153] = 1, 2
    picture = Image.fromarray(labels)
    if palette:
        picture.putpalette(palette)
    picture.save(tmp_path / "a.png")
    (found,) = read_prompts(tmp_path).prompt("a", "scribble", SIZE).objects
    for (stroke,), label in [(found.scribble, 1), (found.background_scribble, 2)]:
        x, y = np.rint(stroke).astype(int).T
        assert (labels[y, x] == label).all() and np.ptp(stroke, axis=0).max() > 50


@pytest.mark.parametrize("paper", [0, 255])
def test_a_blank_drawing_is_an_empty_prompt(tmp_path, paper):
    write_png(tmp_path / "a.png", np.full(SIZE[::-1], paper, np.uint8))
    assert marks(read_prompts(tmp_path), "sketch") == []


@pytest.mark.parametrize(
    "pixels",
    [DISC, DISC.astype(np.uint8), np.random.default_rng(0).integers(0, 255, X.shape, np.uint8)],
)
def test_a_mask_or_a_photo_is_no_drawing(tmp_path, pixels):
    write_png(tmp_path / "a.png", pixels)
    with pytest.raises(CodbenchError, match=r"a\.png.*lines"):
        read_prompts(tmp_path).prompt("a", "sketch", SIZE)
