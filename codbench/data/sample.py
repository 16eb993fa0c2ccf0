"""A training sample, and the two kinds of transform that augment it."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from codbench.geometry import Size


@dataclass(frozen=True)
class View:
    """Where the source image lies on a canvas of `size`: a (3, 3) affine map of its pixels."""

    size: Size
    matrix: np.ndarray = field(default_factory=lambda: np.eye(3))
    reflect: bool = False  # whether the canvas beyond the image mirrors it, or is black

    def then(self, matrix: np.ndarray, size: Size | None = None) -> Self:
        return replace(self, matrix=matrix @ self.matrix, size=size or self.size)


@dataclass
class Sample:
    """An image (h, w, 3) and its target maps (h, w), all uint8, at the network's scale."""

    image: np.ndarray
    targets: dict[str, np.ndarray]


class Geometric:
    """Moves the view. All moves are composed, then applied once to image, targets and prompt."""

    def __call__(self, view: View, rng: np.random.Generator) -> View:
        raise NotImplementedError


class Photometric:
    """Changes a sample's pixels in place, after all geometric transforms."""

    def __call__(self, sample: Sample, rng: np.random.Generator) -> None:
        raise NotImplementedError
