"""Prompts made from a mask. They leak the answer, so their results never stand beside others."""

import cv2
import numpy as np

from codbench.errors import CodbenchError
from codbench.geometry import Size, map_points, resize, scaling, size_of, translation
from codbench.prompts import bezier, hand
from codbench.prompts.derive import as_type
from codbench.prompts.prompt import ObjectPrompt, Prompt, PromptType, bounding_box, checked_type
from codbench.prompts.shapes import Shape, find_shapes
from codbench.prompts.styles import Style, StyleSpec, parse_style

SEARCH_SIDE = 64  # of the raster on which a wrong place is looked for


def simulate(
    mask: np.ndarray, prompt_type: PromptType, style: StyleSpec, rng: np.random.Generator
) -> Prompt:
    """A prompt for each object of a (H, W) bool mask, in its pixels.

    From equal states of `rng`, the box and the point are those of the sketch.
    """
    chosen, size = parse_style(style), size_of(mask)
    if checked_type(prompt_type) != "point" and chosen.name == "click":
        raise CodbenchError(f"The prompt style click gives points, not a {prompt_type}.")
    if chosen.name == "empty":
        return Prompt()
    objects = [_mark(shape, mask, prompt_type, chosen, rng) for shape in find_shapes(mask)]
    if chosen.name == "wrong-place":
        objects = [_misplaced(marks, mask, rng) for marks in objects]
    return as_type(Prompt(tuple(objects)), prompt_type, size)


def _mark(
    shape: Shape, mask: np.ndarray, prompt_type: PromptType, style: Style, rng: np.random.Generator
) -> ObjectPrompt:
    size = size_of(mask)
    if style.name == "click":
        return ObjectPrompt(point=hand.click(shape, mask, rng))
    roughness = style.parameters.get("roughness", 0)
    if isinstance(roughness, list | tuple):
        roughness = rng.uniform(min(roughness), max(roughness))
    if prompt_type == "scribble":
        strokes = hand.scribble(shape, mask, roughness, rng)
    elif "roughness" in style.parameters:
        strokes = hand.sketch(shape, roughness, rng)
    else:
        strokes = shape.outlines
    if style.name == "bezier":
        strokes = bezier.deform(strokes, size, rng, **style.parameters)
    strokes = tuple(np.clip(stroke, 0, np.subtract(size, 1)) for stroke in strokes)
    return (
        ObjectPrompt(scribble=strokes)
        if prompt_type == "scribble"
        else ObjectPrompt(sketch=strokes)
    )


def _misplaced(marks: ObjectPrompt, mask: np.ndarray, rng: np.random.Generator) -> ObjectPrompt:
    """The marks moved to where their box is clear of the mask, and shrunk until there is room."""
    size, small = size_of(mask), (SEARCH_SIDE, SEARCH_SIDE)
    taken = resize(mask.astype(np.uint8) * 255, small) > 0
    sums = cv2.integral(cv2.dilate(taken.view(np.uint8), np.ones((3, 3), np.uint8)))
    box = bounding_box(np.concatenate(marks.sketch + marks.scribble))
    corners = map_points(scaling(size, small), box.reshape(2, 2))
    for zoom in 0.75 ** np.arange(12):
        w, h = _cells((corners[1] - corners[0]) * zoom)
        overlap = sums[h:, w:] - sums[:-h, w:] - sums[h:, :-w] + sums[:-h, :-w]
        if not overlap.min():
            break
    y, x = rng.choice(np.argwhere(overlap == overlap.min()))
    move = translation(x, y) @ np.diag([zoom, zoom, 1]) @ translation(*-corners[0])
    return marks.transformed(scaling(small, size) @ move @ scaling(size, small))


def _cells(extent: np.ndarray) -> Size:
    width, height = np.minimum(np.ceil(extent).astype(int) + 1, SEARCH_SIDE)
    return width, height
