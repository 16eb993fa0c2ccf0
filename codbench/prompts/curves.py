"""Measuring, resampling and drawing strokes: (N, 2) arrays of x, y."""

from collections.abc import Sequence

import cv2
import numpy as np

SUBPIXEL_BITS = 4


def distances_along(stroke: np.ndarray) -> np.ndarray:
    """(N,) lengths from the start to each point."""
    steps = stroke[1:] - stroke[:-1]
    return np.concatenate([[0], np.hypot(steps[:, 0], steps[:, 1]).cumsum()])


def length(stroke: np.ndarray) -> float:
    return float(cv2.arcLength(stroke.astype(np.float32), False))


def closed(stroke: np.ndarray) -> np.ndarray:
    return np.concatenate([stroke, stroke[:1]])


def points_at(stroke: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The points at the given shares, from 0 to 1, of the stroke's length."""
    along = distances_along(stroke)
    return np.stack([np.interp(shares * along[-1], along, axis) for axis in stroke.T], axis=1)


def simplified(stroke: np.ndarray, tolerance: float) -> np.ndarray:
    """With fewer points, straying no further than `tolerance`."""
    return cv2.approxPolyDP(stroke.astype(np.float32), tolerance, False)[:, 0].astype(float)


def fixed_point(stroke: np.ndarray) -> np.ndarray:
    """For OpenCV's drawing functions, with `shift=SUBPIXEL_BITS`."""
    return np.rint(stroke * (1 << SUBPIXEL_BITS)).astype(np.int32)


def draw_strokes(
    canvas: np.ndarray, strokes: Sequence[np.ndarray], thickness: float = 1, value: int = 255
) -> None:
    """Draw on a uint8 canvas with a round pen. A stroke of one point is a dot."""
    width = max(1, round(thickness))
    lines = [closed(each) if len(each) == 1 else each for each in strokes]
    cv2.polylines(
        canvas, list(map(fixed_point, lines)), False, value, width, cv2.LINE_8, SUBPIXEL_BITS
    )
