"""The contracts of targets and transforms."""

import numpy as np

from codbench.data.sample import Geometric, Photometric, Sample, View
from codbench.models.base import Target
from codbench.testing.declarations import require
from codbench.testing.scenes import scene

SIZE = (90, 50)
DRAWS = 20


def check_target(target: Target) -> None:
    _, ordinary = scene(0, SIZE)
    for mask in (ordinary, np.zeros_like(ordinary), np.ones_like(ordinary), ordinary[:1, :1]):
        given = mask.copy()
        drawn = target(given)
        fits = drawn.dtype == np.uint8 and drawn.shape == mask.shape
        require(fits, target, "must give a uint8 map of the mask's size")
        require(np.array_equal(given, mask), target, "changes the mask in place")
        require(np.array_equal(target(given), drawn), target, "gives two maps for one mask")


def check_transform(transform: object) -> None:
    fault = "must be a Geometric or a Photometric transform"
    require(isinstance(transform, Geometric | Photometric), transform, fault)
    for seed in range(DRAWS):
        first, again = (_applied(transform, np.random.default_rng(seed)) for _ in range(2))
        fault = "must draw its random numbers from `rng` alone, or runs cannot be repeated"
        require(all(map(np.array_equal, first, again)), transform, fault)


def _applied(transform: object, rng: np.random.Generator) -> list[np.ndarray]:
    if isinstance(transform, Geometric):
        view = transform(View(SIZE), rng)
        fits = min(view.size) > 0 and abs(np.linalg.det(view.matrix)) > 0
        require(fits, transform, "must give a canvas of some size, and a map that can be inverted")
        return [view.matrix, np.array(view.size)]
    assert isinstance(transform, Photometric)
    image, mask = scene(0, SIZE)
    sample = Sample(image.copy(), {"mask": mask * np.uint8(255)})
    transform(sample, rng)
    pictures = [sample.image, sample.targets["mask"]]
    fits = [(each.dtype, each.shape) for each in pictures] == [
        (np.uint8, image.shape),
        (np.uint8, mask.shape),
    ]
    require(fits, transform, "must leave the image and the targets as uint8 of the same size")
    return pictures
