"""From strokes to a prompt, from a model's map to an outline, and from both to a mask.

An outline is stored in place of pixels: its cost does not grow with the photo, and the mask
that the user accepted can be made again without the model.
"""

from collections.abc import Sequence

import contourpy
import cv2
import numpy as np

from codbench.annotate.annotation import BRUSHES, LabelledObject, Stroke
from codbench.geometry import Size, map_points, scaling, size_of, translation
from codbench.prompts import ObjectPrompt
from codbench.prompts.curves import closed, draw_strokes
from codbench.prompts.raster import wound_about

THRESHOLD = 127.5
# Moves the grey levels nearest to the threshold away from it. The outline then keeps clear of the
# pixels' centres, so rounding it puts no pixel on the wrong side.
_CLEAR_OF_THRESHOLD = np.r_[0:124, [124] * 4, [131] * 4, 132:256].astype(np.uint8)


def prompt_of(strokes: Sequence[Stroke]) -> ObjectPrompt:
    """One object's marks. The last box counts; the brush and the eraser are no marks."""

    def drawn(tool: str) -> list[np.ndarray]:
        return [np.array(each.points) for each in strokes if each.tool == tool]

    boxes, background = drawn("box"), drawn("background")
    return ObjectPrompt(
        point=np.array([each[0] for each in drawn("point")]),
        box=boxes[-1] if boxes else None,
        scribble=tuple(drawn("scribble")),
        sketch=tuple(drawn("sketch")),
        background_point=np.array([each[0] for each in background if len(each) == 1]),
        background_scribble=tuple(each for each in background if len(each) > 1),
    )


def trace(prediction: np.ndarray, size: Size) -> list[np.ndarray]:
    """The (N, 2) lines where a uint8 map crosses one half, in the pixels of an image of `size`."""
    x, y, width, height = cv2.boundingRect((prediction > THRESHOLD).view(np.uint8))
    if not width:
        return []
    # The map's edge is repeated once, so that a mask reaches the border of a larger image too.
    padded = np.pad(np.pad(prediction, 1, "edge"), 1)
    window = cv2.LUT(padded[y : y + height + 4, x : x + width + 4], _CLEAR_OF_THRESHOLD)
    matrix = scaling(size_of(prediction), size) @ translation(x - 2, y - 2)
    lines = contourpy.contour_generator(z=window, line_type="Separate").lines(THRESHOLD)
    return [map_points(matrix, np.asarray(line)).round(2) for line in lines]


def object_mask(labelled: LabelledObject, size: Size) -> np.ndarray:
    """(H, W) bool: the model's answer, then the brush and the eraser in their order."""
    if labelled.answer and labelled.answer.outline:
        # One line through all rings. It joins them left of the image, so the joins enclose nothing.
        tour = np.concatenate(
            [
                np.vstack([(-1, ring[0][1]), closed(np.array(ring)), (-1, ring[0][1])])
                for ring in labelled.answer.outline
            ]
        )
        mask = wound_about(closed(tour), *size)
    else:
        mask = np.zeros(size[::-1], bool)
    for stroke in labelled.strokes:
        if stroke.tool in BRUSHES and stroke.width:
            line = [np.array(stroke.points)]
            # OpenCV's line is one pixel wider than it is asked to be.
            draw_strokes(mask.view(np.uint8), line, stroke.width - 1, int(stroke.tool == "brush"))
    return mask


def image_mask(objects: Sequence[LabelledObject], size: Size) -> np.ndarray:
    mask = np.zeros(size[::-1], bool)
    for labelled in objects:
        mask |= object_mask(labelled, size)
    return mask
