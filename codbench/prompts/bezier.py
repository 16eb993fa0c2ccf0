"""DeepSketchCamo's sketch augmentation: a cubic Bezier curve per patch, its pivots displaced."""

import math

import cv2
import numpy as np

from codbench.geometry import Size, map_points, scaling
from codbench.prompts.curves import distances_along, draw_strokes
from codbench.prompts.prompt import Strokes
from codbench.prompts.tracing import centre_line, longest_path

ROWS = 256  # of the square raster; equal to the paper's C, so that its displacement is K pixels
FEWEST_PIXELS = 4
POINTS_PER_CURVE = 12


def deform(
    strokes: Strokes, size: Size, rng: np.random.Generator, k: float = 8, patches: int = 64
) -> Strokes:
    """A sketch as one curve per patch. One too small to give any curve stays as it is."""
    ink = np.zeros((ROWS, ROWS), np.uint8)
    to_raster = scaling(size, (ROWS, ROWS))
    # Clipped, so that an outline along the image's border is not rounded off the raster.
    draw_strokes(ink, [np.clip(map_points(to_raster, each), 0, ROWS - 1) for each in strokes])
    x, y, width, height = cv2.boundingRect(ink)
    if not width:
        return strokes
    pixels = centre_line(ink[y : y + height, x : x + width]) + np.array([x, y])
    per_side = math.isqrt(patches)
    patch = pixels * per_side // ROWS @ (1, per_side)
    to_image = scaling((ROWS, ROWS), size)
    basis = bernstein(np.linspace(0, 1, POINTS_PER_CURVE))
    curves = []
    for index in np.unique(patch):
        if len(path := longest_path(pixels[patch == index])) >= FEWEST_PIXELS:
            controls = fit_cubic(path)
            controls[1:3] += rng.uniform(-k, k, (2, 2))
            curves.append(map_points(to_image, basis @ controls))
    return tuple(curves) or strokes


def fit_cubic(path: np.ndarray) -> np.ndarray:
    """(4, 2) control points: the path's ends, and least-squares pivots at chord-length times."""
    along = distances_along(path)
    basis = bernstein(along / along[-1])
    ends, inner = path[[0, -1]], basis[:, 1:3]
    pivots = np.linalg.solve(inner.T @ inner, inner.T @ (path - basis[:, ::3] @ ends))
    return np.concatenate([ends[:1], pivots, ends[1:]])


def bernstein(times: np.ndarray) -> np.ndarray:
    """(N, 4): each control point's weight at each time."""
    t, powers = times[:, None], np.arange(4)
    return t**powers * (1 - t) ** powers[::-1] * (1, 3, 3, 1)
