import subprocess
import sys

import numpy as np
import pytest

from codbench.errors import CodbenchError
from codbench.geometry import rotation
from codbench.prompts import ObjectPrompt, Prompt, as_type
from codbench.prompts.prompt import MAX_OBJECTS, MAX_POINTS, MAX_STROKES


@pytest.mark.parametrize(
    ("marks", "message"),
    [
        (dict(point=[[1, np.nan]]), "finite"),
        (dict(box=[0, 0, np.inf, 4]), "finite"),
        (dict(background_scribble=[[[0, 1e9]]]), "within"),
        (dict(box=[0, 0, 4, 4, 6, 6]), "four numbers"),
        (dict(box=[0, 0, 4]), "pairs"),
        (dict(point=[[1, 2, 1], [3, 4, 1]]), "pairs"),
        (dict(point=[["a", "b"]]), "pairs"),
        (dict(sketch=[[0, 0], [5, 0], [5, 5]]), "list of strokes"),
        (dict(sketch=[[[0, 0]]] * (MAX_STROKES + 1)), "limit"),
        (dict(scribble=[np.zeros((MAX_POINTS, 2)), [[0, 0]]]), "limit"),
    ],
)
def test_bad_marks_are_refused(marks, message):
    with pytest.raises(CodbenchError, match=message):
        Prompt.of(**marks)


def test_objects_are_limited():
    with pytest.raises(CodbenchError, match="limit"):
        Prompt((ObjectPrompt(point=[1, 1]),) * (MAX_OBJECTS + 1))


def test_a_box_is_ordered_and_stays_upright_when_turned():
    prompt = Prompt.of(box=[30, 20, 10, 0])
    assert prompt.objects[0].box.tolist() == [10, 0, 30, 20]
    turned = prompt.transformed(rotation(90, (41, 41)))
    np.testing.assert_allclose(turned.objects[0].box, [0, 10, 20, 30], atol=1e-9)


def test_box_and_point_derive_from_the_part_of_a_sketch_within_the_image():
    prompt = Prompt.of(sketch=[[[-20, 10], [40, 10], [40, 30]]], background_point=[1, 1])
    (box,), (point,) = (as_type(prompt, kind, (100, 100)).objects for kind in ("box", "point"))
    assert (box.types, box.box.tolist()) == (("box",), [0, 10, 40, 30])
    assert (point.types, point.point.tolist()) == (("point",), [[20, 20]])
    assert point.background_point.tolist() == [[1, 1]]


def test_importing_prompts_loads_no_slow_library():
    code = "import sys, codbench.prompts; print({'scipy', 'skimage', 'torch'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
