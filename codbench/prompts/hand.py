"""Marks as a hand makes them. `roughness` runs from 0, the steadiest, to about 1."""

import cv2
import numpy as np

from codbench.geometry import map_points, size_of
from codbench.prompts.curves import closed, length, points_at
from codbench.prompts.prompt import Strokes
from codbench.prompts.shapes import Shape
from codbench.prompts.tracing import all_paths, centre_line

SIDE = 128  # of the raster on which an object is looked at
SKELETON_SIDE = 64
POINTS = 96  # in a stroke
SMALLEST_PART = 0.04  # of the largest: nobody outlines the crumbs and the pinholes
SHORTEST_SCRIBBLE = 0.5  # of the longest
_SHARES = np.arange(POINTS) / POINTS


def sketch(shape: Shape, roughness: float, rng: np.random.Generator) -> Strokes:
    """An outline that skips narrow gaps, rounds corners, wobbles, drifts, and misses its start."""
    reach = round(1 + 3 * min(roughness, 2))
    picture, to_mask = shape.raster(SIDE, margin=reach + 1)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1, 2 * reach + 1))
    picture = cv2.morphologyEx(picture, cv2.MORPH_CLOSE, disc)
    contours = cv2.findContours(picture, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    areas = [abs(cv2.contourArea(contour)) for contour in contours]
    return tuple(
        map_points(to_mask, _outline(closed(contour[:, 0].astype(float)), area, roughness, rng))
        for contour, area in zip(contours, areas, strict=True)
        if area >= SMALLEST_PART * max(areas)
    )


def scribble(shape: Shape, mask: np.ndarray, roughness: float, rng: np.random.Generator) -> Strokes:
    """A line along the middle of each sizeable part, inside it. A rougher one covers less."""
    picture, to_mask = shape.raster(SKELETON_SIDE)
    depth = cv2.distanceTransform(picture, cv2.DIST_L2, 3)
    body = depth > 1.5  # without the limbs that are too thin to draw in, unless little else is left
    middles = all_paths(centre_line(body if body.sum() > picture.sum() / 4 else picture), np.inf)
    return tuple(
        _onto(shape, mask, map_points(to_mask, _line_along(middle, depth, roughness, rng)))
        for middle in middles
        if len(middle) >= SHORTEST_SCRIBBLE * max(map(len, middles))
    )


def click(shape: Shape, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(2,): a pixel of the object, in the half of its depth that is furthest from the edge."""
    picture, to_mask = shape.raster(SIDE)
    depth = cv2.distanceTransform(picture, cv2.DIST_L2, 3)
    deep = np.argwhere(depth >= depth.max() / 2)[:, ::-1]
    return _onto(shape, mask, map_points(to_mask, rng.choice(deep, 1)))[0]


def _onto(shape: Shape, mask: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Whole pixels of the object. A coarse raster hides fine gaps, so a point may need moving."""
    pixels = np.clip(np.rint(points), 0, np.subtract(size_of(mask), 1)).astype(int)
    rim = np.concatenate(shape.outlines)
    for index in np.flatnonzero(mask[pixels[:, 1], pixels[:, 0]] == 0):
        pixels[index] = rim[np.abs(rim - pixels[index]).sum(axis=1).argmin()]
    return pixels


def _outline(
    contour: np.ndarray, area: float, roughness: float, rng: np.random.Generator
) -> np.ndarray:
    # Errors grow with the object, but people slow down for a slender one.
    perimeter = max(length(contour), 1)
    scale = roughness * np.sqrt(np.sqrt(area) * area / perimeter)
    ring = points_at(contour, (_SHARES + rng.random()) % 1) @ (1, 1j)
    harmonics = np.fft.fftfreq(POINTS, 1 / POINTS)
    spectrum = np.fft.fft(ring) * np.exp(-2 * (np.pi * harmonics * 0.6 * scale / perimeter) ** 2)
    ring, tangent = np.fft.ifft([spectrum, spectrum * 1j * harmonics * np.exp(-abs(harmonics) / 8)])
    outward = 1j * tangent / np.maximum(np.abs(tangent), 1e-9)
    ring += outward * scale * (rng.normal(0.1, 0.08) + 0.16 * _wobble(rng))
    count = round(POINTS * (1 + rng.uniform(-0.09, 0.09) * min(roughness + 0.2, 1)))
    start, end = rng.normal(0, 0.12 * scale, (2, 2)) @ (1, 1j)
    line = np.resize(ring, count) + np.linspace(start, end, count)
    return np.stack([line.real, line.imag], axis=1)


def _line_along(
    middle: np.ndarray, depth: np.ndarray, roughness: float, rng: np.random.Generator
) -> np.ndarray:
    trim = np.minimum(0.05 + rng.uniform(0, 0.25, 2) * roughness, 0.4)
    line = points_at(middle, np.linspace(trim[0], 1 - trim[1], POINTS // 4))
    columns, rows = np.rint(line).astype(int).T
    room = np.maximum(depth[rows, columns] - 1.5, 0)
    padded = np.pad(line, ((2, 2), (0, 0)), "reflect", reflect_type="odd")
    smoothed = sum(padded[start : start + len(line)] for start in range(5)) / 5
    sway = np.stack([_wobble(rng)[: len(line)] for _ in "xy"], axis=1)
    shift = smoothed - line + sway * room[:, None] * 0.4 * roughness
    return line + shift * np.minimum(1, room / np.maximum(np.hypot(*shift.T), 1e-9))[:, None]


def _wobble(rng: np.random.Generator) -> np.ndarray:
    """(POINTS,) smooth periodic noise of unit variance."""
    weights = 1 / np.hypot(np.arange(1, 13), 3) ** 1.5
    amplitudes = rng.normal(size=(len(weights), 2)) @ (1, 1j) * weights / np.linalg.norm(weights)
    return np.fft.irfft(np.concatenate([[0], amplitudes]), POINTS) * POINTS / 2
