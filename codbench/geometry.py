"""Affine maps of the image plane, shared by pictures and prompts.

Pixel (column x, row y) has its centre at (x, y). A size is (width, height).
"""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

Size = tuple[int, int]
Colour = tuple[int, int, int]


def size_of(picture: np.ndarray) -> Size:
    return picture.shape[1], picture.shape[0]


def scaling(source: Size, target: Size) -> np.ndarray:
    """The (3, 3) map that lays a picture of size `source` exactly over one of size `target`."""
    x, y = target[0] / source[0], target[1] / source[1]
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def translation(x: float, y: float) -> np.ndarray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], dtype=float)


def rotation(degrees: float, size: Size) -> np.ndarray:
    """The (3, 3) map that turns a picture anticlockwise about its centre."""
    centre = ((size[0] - 1) / 2, (size[1] - 1) / 2)
    return np.vstack([cv2.getRotationMatrix2D(centre, degrees, 1), [0, 0, 1]])


def map_points(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(N, 2) points under a (3, 3) affine map."""
    return points @ matrix[:2, :2].T + matrix[:2, 2]


def resize(picture: np.ndarray, size: Size) -> np.ndarray:
    """Resize a (H, W) or (H, W, C) picture without aliasing."""
    # OpenCV averages areas quickly only by whole factors; bilinear covers the remaining 2x.
    factors = [max(1, have // want) for have, want in zip(size_of(picture), size, strict=True)]
    if factors != [1, 1]:
        if size_of(picture) != (between := (size[0] * factors[0], size[1] * factors[1])):
            picture = cv2.resize(picture, between, interpolation=cv2.INTER_LINEAR)
        return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    return cv2.resize(picture, size, interpolation=cv2.INTER_LINEAR)


def warp(
    picture: np.ndarray,
    matrix: np.ndarray,
    size: Size,
    fill: Colour | Literal["reflect"] = (0, 0, 0),
) -> np.ndarray:
    """`picture` under an affine map, on a canvas of `size`, without aliasing."""
    source = size_of(picture)
    zoom = np.minimum(np.hypot(matrix[0, :2], matrix[1, :2]), 1)
    reduced = (max(1, round(source[0] * zoom[0])), max(1, round(source[1] * zoom[1])))
    if reduced != source:
        picture = resize(picture, reduced)
    return cv2.warpAffine(
        picture,
        (matrix @ scaling(reduced, source))[:2],
        size,
        borderMode=cv2.BORDER_REFLECT if fill == "reflect" else cv2.BORDER_CONSTANT,
        borderValue=0 if fill == "reflect" else fill,
    )


@dataclass(frozen=True)
class InputFrame:
    """How a picture of any size is laid into a network's square input.

    `stretch` fills the square. `pad` keeps the aspect ratio, and fills the right or the bottom.
    """

    side: int
    policy: Literal["stretch", "pad"] = "stretch"
    fill: Colour = (0, 0, 0)

    def content(self, source: Size) -> Size:
        """The size that a picture takes up in the square, from its top left corner."""
        if self.policy == "stretch":
            return self.side, self.side
        zoom = self.side / max(source)
        return max(1, int(source[0] * zoom + 0.5)), max(1, int(source[1] * zoom + 0.5))

    def matrix(self, source: Size) -> np.ndarray:
        return scaling(source, self.content(source))

    def pad(self, content: np.ndarray) -> np.ndarray:
        """Complete the square: with `fill` around an image, with zeros around a map."""
        width, height = size_of(content)
        value = self.fill if content.ndim == 3 else 0
        return cv2.copyMakeBorder(
            content, 0, self.side - height, 0, self.side - width, cv2.BORDER_CONSTANT, value=value
        )

    def place(self, picture: np.ndarray) -> np.ndarray:
        return self.pad(resize(picture, self.content(size_of(picture))))

    def restore(self, square: np.ndarray, source: Size, size: Size) -> np.ndarray:
        """Undo `place` on a (side, side) map of a picture of size `source`; resize to `size`."""
        width, height = self.content(source)
        return cv2.resize(square[:height, :width], size, interpolation=cv2.INTER_LINEAR)
