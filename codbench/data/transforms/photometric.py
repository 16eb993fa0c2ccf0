"""Changes of colour and sharpness, and label noise."""

from dataclasses import dataclass

import cv2
import numpy as np

from codbench.data.sample import Photometric, Sample
from codbench.registry import TRANSFORMS

Range = tuple[float, float]

_LUMA = np.array([0.299, 0.587, 0.114])
_SMOOTH = np.array([[1, 1, 1], [1, 5, 1], [1, 1, 1]], np.float32) / 13  # Pillow's kernel
_KEEP = np.pad(np.ones((1, 1), np.float32), 1)


@TRANSFORMS.register_module()
@dataclass
class Enhance(Photometric):
    """Pillow's four enhancers, each by a factor from its range. A factor of 1 changes nothing."""

    brightness: Range = (0.5, 1.5)
    contrast: Range = (0.5, 1.5)
    colour: Range = (0.0, 2.0)
    sharpness: Range = (0.0, 3.0)

    def __call__(self, sample: Sample, rng: np.random.Generator) -> None:
        brightness, contrast, colour, sharpness = (
            rng.uniform(*each)
            for each in (self.brightness, self.contrast, self.colour, self.sharpness)
        )
        image = cv2.convertScaleAbs(sample.image, alpha=brightness)
        grey = float(_LUMA @ cv2.mean(image)[:3])
        image = cv2.addWeighted(image, contrast, image, 0, grey * (1 - contrast))
        image = cv2.transform(image, colour * np.eye(3) + (1 - colour) * _LUMA)
        sample.image = cv2.filter2D(image, -1, sharpness * _KEEP + (1 - sharpness) * _SMOOTH)


@TRANSFORMS.register_module()
@dataclass
class Blur(Photometric):
    """A Gaussian blur over a window of `size` pixels."""

    probability: float = 0.5
    size: int = 5

    def __call__(self, sample: Sample, rng: np.random.Generator) -> None:
        if rng.random() < self.probability:
            sample.image = cv2.GaussianBlur(sample.image, (self.size, self.size), 0)


@TRANSFORMS.register_module()
@dataclass
class MaskNoise(Photometric):
    """Sets a share of each target's pixels to black or white."""

    share: float = 0.0015

    def __call__(self, sample: Sample, rng: np.random.Generator) -> None:
        for target in sample.targets.values():
            count = int(self.share * target.size)
            target.flat[rng.integers(target.size, size=count)] = 255 * rng.integers(2, size=count)
