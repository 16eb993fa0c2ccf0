"""Which pixels of a mask file are the object."""

from pathlib import Path

import cv2
import numpy as np

from codbench.errors import CodbenchError, some

THRESHOLD = 128  # the field's: foreground is above it
MOST_LABELS = 64  # more values than this are a gradient or noise, unless they count up from 1


def binarise(pixels: np.ndarray, source: Path | str = "The mask") -> np.ndarray:
    """(H, W) or (H, W, 3) uint8 to (H, W) bool, or an error when the meaning is unclear."""
    if pixels.ndim == 3:
        return _binarise_colours(pixels, source)
    signed = pixels.view(np.int8)  # 1 to 127 stay positive, and 128 is the least
    if signed.max() <= 0 and signed.min() > -THRESHOLD:
        return pixels > THRESHOLD
    if pixels.max() <= THRESHOLD:
        return _binarise_dim(pixels, source)
    if not _has_labels_below_threshold(pixels):
        return pixels > THRESHOLD
    values = _values(pixels)
    if values[-1] == 255 and (len(values) == 3 or values[-2] < THRESHOLD):
        raise _unclear(source, values, "255 may be the object, or a border to ignore")
    return pixels > 0


def _has_labels_below_threshold(pixels: np.ndarray) -> bool:
    """Whether the values from 1 to 128 fill regions on a background of 0, unlike edges or noise."""
    values = _values(pixels)
    if len(values) > MOST_LABELS:
        return _count_up(values) and values[-1] < 255 and _solid_share(pixels, 1, 255) > 0.9
    return (
        values[0] == 0
        and _solid_share(pixels, 1, THRESHOLD) > 0.5
        and not _is_noise_around_black(pixels)
    )


def _is_noise_around_black(pixels: np.ndarray) -> bool:
    """A JPEG's black may be a flat 1 or 2. Then the zeros are only ripples beside the object."""
    return bool(np.median(pixels[pixels <= THRESHOLD])) and _solid_share(pixels, 0, 0) < 0.9


def _binarise_dim(pixels: np.ndarray, source: Path | str) -> np.ndarray:
    """Nothing is above the threshold: 0/1, instance ids, or a dim object with soft edges."""
    values = _values(pixels)
    if values[0] > 0 and len(values) > 1:
        raise _unclear(source, values, "it has no background of 0 and no object above 128")
    are_ids = len(values) <= 8 or (_count_up(values) and len(values) <= MOST_LABELS)
    if are_ids or _solid_share(pixels, 1, int(values[-1]) // 2) > 0.5:
        return pixels > 0
    return pixels > values[-1] // 2


def _binarise_colours(pixels: np.ndarray, source: Path | str) -> np.ndarray:
    red, green, blue = cv2.split(pixels)
    brightest = cv2.max(cv2.max(red, green), blue)
    darkest = cv2.min(cv2.min(red, green), blue)
    if (brightest - darkest).max() <= 16:  # grey, perhaps with a JPEG's chroma noise
        is_dim = brightest.max() <= THRESHOLD  # then a weighted mean could round a label to 0
        return binarise(brightest if is_dim else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), source)
    values = _values(brightest)
    if values[0] > 32:
        raise CodbenchError(
            f"{source} is coloured and has no black background, so the object is unclear. "
            "Save it as a white object on black."
        )
    if values[0] == 0 and _solid_share(brightest, 1, int(values[-1]) // 2) > 0.9:
        return brightest > 0
    return brightest > values[-1] // 2


def _values(pixels: np.ndarray) -> np.ndarray:
    return np.flatnonzero(cv2.calcHist([pixels], [0], None, [256], [0, 256]))


def _count_up(values: np.ndarray) -> bool:
    return bool(values[-1] == len(values) - 1)


def _solid_share(pixels: np.ndarray, low: int, high: int) -> float:
    """The share of the pixels in [low, high] that lie in or beside a flat 3x3 patch of their kind.

    Labels fill regions; soft edges and noise do not.
    """
    within = cv2.inRange(pixels, low, high)
    flat = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) == 0
    solid = cv2.dilate(within * flat, np.ones((3, 3), np.uint8))
    return float(cv2.countNonZero(solid) / max(1, cv2.countNonZero(within)))


def _unclear(source: Path | str, values: np.ndarray, reason: str) -> CodbenchError:
    return CodbenchError(
        f"{source} holds the values {some(values)}: {reason}. "
        "Save it with the object as 255 and the rest as 0."
    )
