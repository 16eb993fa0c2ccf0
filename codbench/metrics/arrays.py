"""The arrays that callers bring, as the 8-bit map and the boolean mask that are scored."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from codbench.errors import CodbenchError
from codbench.geometry import Size, size_of
from codbench.io.binarise import binarise
from codbench.io.images import flatten, to_8_bits

ROUNDING = 1e-3  # how far interpolation or half precision may carry a probability out of [0, 1]


def as_mask(mask: ArrayLike) -> np.ndarray:
    """A new (H, W) bool array, by the rules for mask files."""
    pixels = _as_picture(mask, "mask")
    if pixels.dtype == bool and pixels.ndim == 2:
        return pixels.view(np.uint8) > 0  # Pillow stores True as 255; the kernels index with it
    return binarise(np.ascontiguousarray(_in_8_bits(pixels, "mask")))


def as_map(pred: ArrayLike, size: Size) -> tuple[np.ndarray, bool]:
    """(H, W) uint8 of the mask's `size`, and whether that took a resize."""
    pixels = _as_picture(pred, "prediction")
    resized = size_of(pixels) != size
    if lies_on_its_side(pixels, size):
        raise CodbenchError(
            f"The prediction is {size[1]}x{size[0]} and its mask is {size[0]}x{size[1]}: one of "
            "them lies on its side, as happens when a tool ignores a photo's EXIF orientation. "
            "Turn it to match."
        )
    if pixels.dtype.kind == "f":
        low, high = pixels.min(), pixels.max()
        if not -ROUNDING <= low <= high <= 1 + ROUNDING:
            raise CodbenchError(
                f"The prediction's values run from {low} to {high}. "
                "Give probabilities from 0 to 1 (logits need a sigmoid), or a uint8 map."
            )
        pixels = np.rint(np.clip(pixels, 0, 1, dtype=np.float32) * 255).astype(np.uint8)
    pixels = _in_8_bits(pixels, "prediction")
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    if resized:
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR)
    return pixels, resized


def lies_on_its_side(pred: np.ndarray, size: Size) -> bool:
    return pred.shape[:2] == size != size_of(pred)


def _as_picture(array: ArrayLike, role: str) -> np.ndarray:
    """(H, W), RGB or RGBA, without the axes of length one that batches and channels leave."""
    if hasattr(array, "detach"):  # a tensor, on any device; NumPy has no bfloat16
        tensor = array.detach().cpu()
        array = tensor.float() if tensor.is_floating_point() else tensor
    pixels = given = np.asarray(array)
    while pixels.ndim > 2 and 1 in (pixels.shape[0], pixels.shape[-1]):
        pixels = pixels[0] if pixels.shape[0] == 1 else pixels[..., 0]
    is_picture = pixels.ndim == 2 or pixels.shape[2:] in ((3,), (4,))
    if not is_picture or not pixels.size or pixels.dtype.kind not in "buif":
        raise CodbenchError(
            f"The {role} must be one (H, W) array of numbers, not {given.dtype} {given.shape}."
        )
    return pixels


def _in_8_bits(pixels: np.ndarray, role: str) -> np.ndarray:
    """(H, W) or (H, W, 3) uint8."""
    if pixels.dtype == bool:
        pixels = pixels.astype(np.uint8) * 255
    elif pixels.dtype != np.uint8:
        try:
            pixels = to_8_bits(pixels, labels=role == "mask")
        except ValueError as error:
            raise CodbenchError(f"Cannot use the {role}: {error}.") from error
    return flatten(pixels) if pixels.shape[2:] == (4,) else pixels
