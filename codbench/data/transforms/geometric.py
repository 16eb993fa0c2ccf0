"""Flips, crops, zooms and turns."""

from dataclasses import dataclass, replace

import numpy as np

from codbench.data.sample import Geometric, View
from codbench.geometry import rotation, translation
from codbench.registry import TRANSFORMS


@TRANSFORMS.register_module()
@dataclass
class RandomFlip(Geometric):
    """Mirrors, with a probability for each direction."""

    horizontal: float = 0.5
    vertical: float = 0.0

    def __call__(self, view: View, rng: np.random.Generator) -> View:
        matrix = np.eye(3)
        for axis, probability in enumerate((self.horizontal, self.vertical)):
            if rng.random() < probability:
                matrix[axis, axis], matrix[axis, 2] = -1, view.size[axis] - 1
        return view.then(matrix)


@TRANSFORMS.register_module()
@dataclass
class CentreCrop(Geometric):
    """Removes 1 to `most` pixels of the width and of the height, evenly from both sides."""

    most: int = 30

    def __call__(self, view: View, rng: np.random.Generator) -> View:
        cut = np.minimum(rng.integers(1, self.most + 1, 2), np.floor_divide(view.size, 2))
        return _window(view, cut // 2, view.size - cut)


@TRANSFORMS.register_module()
@dataclass
class RandomCrop(Geometric):
    """Keeps a window anywhere, each side at least the share `smallest` of the image's."""

    smallest: float = 0.7

    def __call__(self, view: View, rng: np.random.Generator) -> View:
        return _random_window(view, rng.uniform(self.smallest, 1, 2), rng)


@TRANSFORMS.register_module()
@dataclass
class RandomScale(Geometric):
    """Zooms by a factor from `low` to `high`, cropping or padding at a random place."""

    low: float = 0.75
    high: float = 1.25

    def __call__(self, view: View, rng: np.random.Generator) -> View:
        return _random_window(view, np.full(2, 1 / rng.uniform(self.low, self.high)), rng)


@TRANSFORMS.register_module()
@dataclass
class RandomRotate(Geometric):
    """Turns by up to `degrees` either way. The corners turn black, or with `reflect` mirror."""

    degrees: float = 15
    probability: float = 0.5
    reflect: bool = False

    def __call__(self, view: View, rng: np.random.Generator) -> View:
        if rng.random() >= self.probability:
            return view
        turned = view.then(rotation(rng.uniform(-self.degrees, self.degrees), view.size))
        return replace(turned, reflect=self.reflect)


@TRANSFORMS.register_module()
@dataclass
class QuarterTurn(Geometric):
    """Turns by 90 degrees, left or right."""

    probability: float = 0.5

    def __call__(self, view: View, rng: np.random.Generator) -> View:
        if rng.random() >= self.probability:
            return view
        width, height = view.size
        left, right = [[0, 1, 0], [-1, 0, width - 1]], [[0, -1, height - 1], [1, 0, 0]]
        return view.then(np.array([*(left, right)[rng.integers(2)], [0, 0, 1]]), (height, width))


def _random_window(view: View, shares: np.ndarray, rng: np.random.Generator) -> View:
    size = np.maximum(1, np.rint(shares * view.size))
    return _window(view, np.rint(rng.random(2) * (view.size - size)), size)


def _window(view: View, corner: np.ndarray, size: np.ndarray) -> View:
    return view.then(translation(*-corner), (int(size[0]), int(size[1])))
