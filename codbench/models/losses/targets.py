"""Maps that are derived from the mask, at its own size and before augmentation."""

import cv2
import numpy as np
from PIL import Image, ImageFilter

from codbench.errors import CodbenchError
from codbench.registry import TARGETS


@TARGETS.register_module()
class Edge:
    """A band along the boundary, reaching `share` of the image's longer side to either side.

    The default is about one pixel of a 352 px input. The image's border is no boundary.
    """

    def __init__(self, share: float = 0.003) -> None:
        if not 0 < share < 0.5:
            raise CodbenchError(f"Edge's share must lie between 0 and 0.5, not {share}.")
        self.share = share

    def __call__(self, mask: np.ndarray) -> np.ndarray:
        side = 2 * max(1, round(self.share * max(mask.shape))) + 1
        return cv2.morphologyEx(_grey(mask), cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8))


@TARGETS.register_module()
class GaussianSurround:
    """SurANet's label: the blurred mask, outside the object. `sigma` is in the image's pixels."""

    def __init__(self, sigma: float = 50) -> None:
        if not sigma > 0:
            raise CodbenchError(f"GaussianSurround's sigma must be above 0, not {sigma}.")
        self.sigma = sigma

    def __call__(self, mask: np.ndarray) -> np.ndarray:
        grey = _grey(mask)
        blurred = Image.fromarray(grey).filter(ImageFilter.GaussianBlur(self.sigma))
        return cv2.subtract(np.asarray(blurred), grey)


@TARGETS.register_module()
class UniformSurround:
    """The background within `reach` of the object, in the image's pixels."""

    def __init__(self, reach: float = 50) -> None:
        if not reach >= 1:
            raise CodbenchError(f"UniformSurround's reach must be 1 or more, not {reach}.")
        self.reach = reach

    def __call__(self, mask: np.ndarray) -> np.ndarray:
        distance = cv2.distanceTransform(_grey(~mask), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        return _grey(~mask & (distance <= self.reach))


def _grey(region: np.ndarray) -> np.ndarray:
    return region.astype(np.uint8) * 255
