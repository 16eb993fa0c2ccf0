"""One object's marks as pictures. Marks are in the pixels of the picture that is asked for."""

from collections.abc import Sequence

import cv2
import numpy as np

from codbench.errors import CodbenchError
from codbench.geometry import Size
from codbench.prompts.curves import closed, draw_strokes, length
from codbench.prompts.loops import find_loops
from codbench.prompts.prompt import ObjectPrompt, Strokes

MAX_CROSSINGS = 5_000_000  # of pixel rows, by one loop

# Widths, as shares of the square root of the picture's area.
PEN = 1 / 128
DOT = 4 * PEN
BACKGROUND_BRUSH = 0.06
# What `paint` guesses of an object's extent: the best mean IoU on training masks.
POINT_BRUSH = 0.3
SCRIBBLE_BRUSH = 0.35  # as a share of the stroke's length


def fill_sketch(strokes: Sequence[np.ndarray], size: Size) -> np.ndarray:
    """(H, W) bool: what the strokes enclose, their own line included."""
    region = np.zeros(size[::-1], bool)
    loops = find_loops([np.asarray(each, float) for each in strokes if len(each)], size)
    outlines = [closed(loop.points) for loop in loops]
    for loop, outline in zip(loops, outlines, strict=True):
        left, top = np.clip(np.ceil(outline.min(axis=0)), 0, size).astype(int)
        right, bottom = np.clip(np.floor(outline.max(axis=0)) + 1, 0, size).astype(int)
        window = region[top:bottom, left:right]
        inside = wound_about(outline - (left, top), right - left, bottom - top)
        if loop.is_hole:
            window &= ~inside
        else:
            window |= inside
    draw_strokes(region.view(np.uint8), outlines, value=1)
    return region


def draw_marks(
    marks: ObjectPrompt, size: Size, thickness: float | None = None, background: bool = False
) -> np.ndarray:
    """(H, W) uint8: the ink as 255. With `background`, that of the background marks instead.

    `thickness` is the pen's, in pixels; by default 1/128 of the picture. A dot is four pens wide.
    """
    canvas = np.zeros(size[::-1], np.uint8)
    pen = max(1, PEN * _extent(size) if thickness is None else thickness)
    if background:
        lines, points = marks.background_scribble, marks.background_point
    else:
        lines, points = (*marks.sketch, *marks.scribble, *_box_outline(marks)), marks.point
    draw_strokes(canvas, lines, pen)
    draw_strokes(canvas, _dots(points), pen * DOT / PEN)
    return canvas


def paint(marks: ObjectPrompt, size: Size) -> np.ndarray:
    """(H, W) bool: the object as the marks alone suggest it, less the background marks.

    A sketch is filled, or else a box. Scribbles and points add to those with a narrow brush;
    on their own they get a broad one.
    """
    outline = marks.sketch or _box_outline(marks)
    region = fill_sketch(outline, size)
    canvas, extent = region.view(np.uint8), _extent(size)
    narrow = BACKGROUND_BRUSH * extent
    for stroke in marks.scribble:
        broad = min(max(SCRIBBLE_BRUSH * length(stroke), narrow), POINT_BRUSH * extent)
        draw_strokes(canvas, [stroke], narrow if outline else broad, 1)
    alone = not outline and not marks.scribble
    draw_strokes(canvas, _dots(marks.point), POINT_BRUSH * extent if alone else narrow, 1)
    draw_strokes(canvas, marks.background_scribble + _dots(marks.background_point), narrow, 0)
    return region


def signed_distance(region: np.ndarray) -> np.ndarray:
    """(H, W) float32: pixels to the region's edge, positive inside, within 2% of Euclidean.

    The picture's border is no edge. Without any edge, every value is plus or minus the diagonal.
    """
    inside = np.ascontiguousarray(region, bool)
    diagonal = float(np.hypot(*inside.shape))
    if not inside.any() or inside.all():
        return np.full(inside.shape, diagonal if inside.any() else -diagonal, np.float32)
    distance = 0.5 - cv2.distanceTransform((~inside).view(np.uint8), cv2.DIST_L2, 5)
    x, y, width, height = cv2.boundingRect(inside.view(np.uint8))
    near = np.s_[max(y - 1, 0) : y + height + 1, max(x - 1, 0) : x + width + 1]
    depth = cv2.distanceTransform(inside[near].view(np.uint8), cv2.DIST_L2, 5)
    np.copyto(distance[near], depth - 0.5, where=inside[near])
    return distance


def wound_about(outline: np.ndarray, width: int, height: int) -> np.ndarray:
    """(height, width) bool: the pixels that a closed line winds about.

    OpenCV fills by parity, which would cut out whatever an overshooting line circles twice.
    """
    x, y = outline.T
    rows = np.clip(np.ceil(y), 0, height).astype(int)
    spans = rows[1:] - rows[:-1]
    counts = np.abs(spans)
    if counts.sum() > MAX_CROSSINGS:
        raise CodbenchError(f"A sketch's line is over the limit of {MAX_CROSSINGS:,} pixels long.")
    edge = np.repeat(np.arange(len(spans)), counts)  # one for each crossing of a row
    row = np.arange(len(edge)) + (np.minimum(rows[1:], rows[:-1]) + counts - counts.cumsum())[edge]
    crossing = x[edge] + (row - y[edge]) * (x[edge + 1] - x[edge]) / (y[edge + 1] - y[edge])
    place = row * width + np.clip(np.ceil(crossing), 0, width).astype(int)
    order = place.argsort()
    wound = np.concatenate([[False], np.sign(spans)[edge[order]].cumsum() != 0])
    runs = np.diff(place[order], prepend=0, append=width * height)
    return np.repeat(wound, runs).reshape(height, width)


def _box_outline(marks: ObjectPrompt) -> Strokes:
    return () if marks.box is None else (marks.box[[[0, 1], [2, 1], [2, 3], [0, 3], [0, 1]]],)


def _dots(points: np.ndarray) -> Strokes:
    return tuple(points[:, None])


def _extent(size: Size) -> float:
    return float(np.sqrt(size[0] * size[1]))
