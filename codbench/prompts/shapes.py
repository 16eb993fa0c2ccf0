"""The objects in a mask, as outlines. After one pass over the mask, its size no longer matters."""

from dataclasses import dataclass

import cv2
import numpy as np

from codbench.geometry import map_points, size_of, translation
from codbench.prompts.curves import SUBPIXEL_BITS, closed, draw_strokes, fixed_point
from codbench.prompts.prompt import MAX_POINTS, Strokes, bounding_box

MOST_OUTLINES = 200  # well within a prompt's limit of strokes
MOST_OBJECTS = 16
SPECK = 0.01  # of the largest object's area
GROUPING_SIDE = 192
GROUPING_PEN = 4  # pixels of that raster: parts this near each other are one, partly hidden object


@dataclass(frozen=True)
class Shape:
    """One object: closed (N, 2) outlines of its parts and holes, through its outermost pixels."""

    outlines: Strokes

    def raster(self, side: int, margin: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """A uint8 picture of it, `side` pixels long, and the (3, 3) map from there to the mask."""
        corners = bounding_box(np.concatenate(self.outlines)).reshape(2, 2)
        extent = corners[1] - corners[0]
        zoom = (side - 1) / max(extent.max(), 1)
        matrix = translation(margin, margin) @ np.diag([zoom, zoom, 1]) @ translation(*-corners[0])
        width, height = np.ceil(extent * zoom).astype(int) + 1 + 2 * margin
        picture = np.zeros((height, width), np.uint8)
        polygons = [fixed_point(map_points(matrix, outline)) for outline in self.outlines]
        cv2.fillPoly(picture, polygons, 1, cv2.LINE_8, SUBPIXEL_BITS)
        return picture, np.linalg.inv(matrix)


def find_shapes(mask: np.ndarray) -> list[Shape]:
    """The objects in a (H, W) bool mask, largest first, without specks."""
    pixels = np.ascontiguousarray(mask, bool).view(np.uint8)
    x, y, width, height = cv2.boundingRect(pixels)
    if not width:
        return []
    crop = pixels[y : y + height, x : x + width]
    contours = cv2.findContours(crop, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=(x, y))[0]
    # Holes run the other way round, so their areas come out negative.
    areas = np.array([-cv2.contourArea(each, True) + len(each) / 2 for each in contours])
    largest = np.argsort(-np.abs(areas), kind="stable")[:MOST_OUTLINES]
    outlines = [closed(contours[index][:, 0].astype(float)) for index in largest]
    if (stride := 2 * sum(map(len, outlines)) // MAX_POINTS + 1) > 2:  # a mask of noise
        outlines = [closed(outline[::stride]) for outline in outlines]
    if len(outlines) == 1:
        return [Shape(tuple(outlines))]
    groups = _groups(outlines, max(size_of(mask)))
    totals = np.bincount(groups, np.maximum(areas[largest], 0))
    return [
        Shape(tuple(outlines[index] for index in np.flatnonzero(groups == group)))
        for group in np.argsort(-totals, kind="stable")[:MOST_OBJECTS]
        if totals[group] >= SPECK * totals.max()
    ]


def _groups(outlines: list[np.ndarray], longer_side: int) -> np.ndarray:
    """For each outline, the number of its object."""
    small = [outline * (GROUPING_SIDE - 1) / longer_side for outline in outlines]
    canvas = np.zeros((GROUPING_SIDE, GROUPING_SIDE), np.uint8)
    draw_strokes(canvas, small)
    for outline in small:
        cv2.fillPoly(canvas, [fixed_point(outline)], 255, cv2.LINE_8, SUBPIXEL_BITS)
    canvas = cv2.dilate(canvas, np.ones((GROUPING_PEN, GROUPING_PEN), np.uint8))
    columns, rows = np.rint([outline[0] for outline in small]).astype(int).T
    return cv2.connectedComponents(canvas)[1][rows, columns]
