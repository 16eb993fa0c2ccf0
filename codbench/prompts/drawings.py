"""Prompts that come as pictures: drawn sketches, and S-COD's scribble labels."""

from collections import defaultdict
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from codbench.errors import CodbenchError
from codbench.geometry import Size, map_points, resize, scaling, size_of
from codbench.io.images import open_picture, orientation_of, read_prediction, turn
from codbench.io.pairing import list_pictures
from codbench.prompts.curves import length, simplified
from codbench.prompts.derive import into_objects
from codbench.prompts.prompt import ObjectPrompt, Prompt, Strokes
from codbench.prompts.prompt_set import ImagePrompt, OnDemand, PromptSet
from codbench.prompts.raster import draw_marks, paint
from codbench.prompts.tracing import all_paths, centre_line

OBJECT, BACKGROUND = 1, 2  # S-COD's labels
TRACING_SIDE = 768
GROUPING_SIDE = 256
FAINTEST_INK = 32  # grey levels from the paper
WIDEST_PEN = 0.12  # of the longer side
MOST_INK = 0.3  # of the picture
SPECK = 0.02  # of the longest stroke


def read_drawings(folder: Path) -> PromptSet:
    pictures = list_pictures(folder)
    if not pictures:
        raise CodbenchError(f"{folder} holds no pictures of prompts.")
    makers = {stem: partial(read_drawing, path) for stem, path in pictures.items()}
    return PromptSet(folder.resolve().name, "not stated", OnDemand(makers))


def read_drawing(path: Path) -> ImagePrompt:
    """A blank picture gives an empty prompt."""
    pixels = _pixels(path)
    size = size_of(pixels)
    try:
        if pixels.max() > BACKGROUND:
            return ImagePrompt(_sketched_objects(_trace(_ink(pixels)), size), size)
        marks = ObjectPrompt(
            scribble=_trace(pixels == OBJECT), background_scribble=_trace(pixels == BACKGROUND)
        )
        return ImagePrompt(into_objects(marks, size), size)
    except CodbenchError as error:
        raise CodbenchError(f"{path}: {error}") from error


def _sketched_objects(strokes: Strokes, size: Size) -> Prompt:
    """An object for each connected part of the filled sketch.

    Where lines touch, a picture does not tell how the pen went, so their loops stay together.
    """
    shortest = SPECK * max(map(length, strokes), default=0)
    marks = ObjectPrompt(sketch=tuple(each for each in strokes if length(each) >= shortest))
    square = (GROUPING_SIDE, GROUPING_SIDE)
    small = marks.transformed(scaling(size, square))
    parts = cv2.connectedComponents(draw_marks(small, square, 3) | paint(small, square))[1]
    objects = defaultdict(list)
    for stroke, reduced in zip(marks.sketch, small.sketch, strict=True):
        x, y = np.clip(np.rint(reduced[0]), 0, GROUPING_SIDE - 1).astype(int)
        objects[parts[y, x]].append(stroke)
    return Prompt(tuple(ObjectPrompt(sketch=tuple(each)) for each in objects.values()))


def _pixels(path: Path) -> np.ndarray:
    """(H, W) labels, or else greys or (H, W, 3) colours."""
    with open_picture(path) as picture:
        if picture.mode == "P" and np.flatnonzero(picture.histogram()).tolist() == [0, 1, 2]:
            return np.asarray(picture)
        if picture.mode in ("RGB", "RGBA", "P"):  # in grey, a yellow pen would hardly show
            rgba = turn(np.asarray(picture.convert("RGBA")), orientation_of(picture))
            if rgba[..., 3].mean() < 128:  # ink on a clear sheet
                return rgba[..., 3].copy()
            if rgba[..., :3].max() > BACKGROUND:
                return rgba[..., :3]
    return read_prediction(path)


def _ink(pixels: np.ndarray) -> np.ndarray:
    contrasts = []
    for channel in cv2.split(pixels):
        paper = cv2.calcHist([channel], [0], None, [256], [0, 256]).argmax()
        contrasts.append(cv2.absdiff(channel, np.full_like(channel, paper)))
    contrast = np.maximum.reduce(contrasts)
    if np.count_nonzero(contrast > FAINTEST_INK) > MOST_INK * contrast.size:
        raise CodbenchError("A sketch is lines on a plain ground, and this is not.")
    return contrast > max(FAINTEST_INK, contrast.max() // 3)


def _trace(ink: np.ndarray) -> Strokes:
    size = size_of(ink)
    zoom = min(1, TRACING_SIDE / max(size))
    reduced = (max(1, round(size[0] * zoom)), max(1, round(size[1] * zoom)))
    small = (resize(ink.view(np.uint8) * 255, reduced) > 0).view(np.uint8)
    x, y, width, height = cv2.boundingRect(small)
    if not width:
        return ()
    crop = np.pad(small[y : y + height, x : x + width], 1)
    pen = 2 * float(cv2.distanceTransform(crop, cv2.DIST_L2, 3).max())
    if pen > max(WIDEST_PEN * max(reduced), 8):
        raise CodbenchError("A drawn prompt is made of lines, but this holds a filled region.")
    paths = all_paths(centre_line(crop) + np.array([x - 1, y - 1]), shortest_branch=2 * pen)
    return tuple(map_points(scaling(reduced, size), simplified(path, 0.75)) for path in paths)
