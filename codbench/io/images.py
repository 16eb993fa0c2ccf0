"""Reading and writing pictures: photos, prediction maps and masks."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image

from codbench.errors import CodbenchError
from codbench.geometry import Size
from codbench.io.atomic import write_bytes
from codbench.io.binarise import binarise

MAX_PIXELS = 160_000_000
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP")

# EXIF orientation: (transpose, then flip the rows, then flip the columns) makes a picture upright.
_TURNS = {
    2: (False, False, True),
    3: (False, True, True),
    4: (False, True, False),
    5: (True, False, False),
    6: (True, False, True),
    7: (True, True, True),
    8: (True, True, False),
}

warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # we hold MAX_PIXELS


@contextmanager
def open_picture(path: Path) -> Iterator[Image.Image]:
    """Open a picture lazily. Any failure to decode it within the block names the file."""
    too_large = f"{path} has more than the limit of {MAX_PIXELS:,} pixels."
    try:
        with Image.open(path, formats=FORMATS) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise CodbenchError(too_large)
            yield picture
    except Image.DecompressionBombError as error:
        raise CodbenchError(too_large) from error
    except (OSError, SyntaxError, ValueError) as error:
        raise CodbenchError(f"Cannot read {path} as a picture: {error}.") from error


def orientation_of(picture: Image.Image) -> int:
    """The EXIF turn that the decoded pixels still need; 1 when there is none or it is invalid."""
    if picture.format == "TIFF" or "exif" not in picture.info:  # Pillow turns TIFFs as it decodes
        return 1
    orientation = picture.getexif().get(ExifTags.Base.Orientation)
    return orientation if orientation in _TURNS else 1


def turn(pixels: np.ndarray, orientation: int, undo: bool = False) -> np.ndarray:
    """Stored pixels turned upright for an EXIF orientation, or with `undo` turned back."""
    if orientation == 1:
        return pixels
    transpose, flip_rows, flip_columns = _TURNS[orientation]
    if transpose and undo:
        flip_rows, flip_columns = flip_columns, flip_rows
    pixels = pixels.swapaxes(0, 1) if transpose else pixels
    return np.ascontiguousarray(pixels[:: -1 if flip_rows else 1, :: -1 if flip_columns else 1])


def read_header(path: Path) -> tuple[Size, int]:
    """A picture's upright size and its EXIF orientation, without decoding it."""
    with open_picture(path) as picture:
        orientation = orientation_of(picture)
        return (picture.size[::-1] if orientation >= 5 else picture.size), orientation


def photo_pixels(picture: Image.Image) -> np.ndarray:
    """An open photo as upright RGB, (H, W, 3) uint8."""
    orientation = orientation_of(picture)
    if _is_deep(picture):
        picture = Image.fromarray(to_8_bits(np.asarray(picture)))
    return turn(
        np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB")), orientation
    )


def read_image(path: Path, at_least: int | None = None) -> np.ndarray:
    """A photo as upright RGB, (H, W, 3) uint8.

    With `at_least`, a large JPEG decodes faster at a reduced size, no side shorter than that.
    """
    with open_picture(path) as picture:
        if at_least:
            picture.draft(None, (at_least, at_least))
        return photo_pixels(picture)


def read_prediction(path: Path) -> np.ndarray:
    """A prediction map as (H, W) uint8, however it was saved."""
    with open_picture(path) as picture:
        pixels = _map_pixels(picture)
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def read_mask(path: Path) -> np.ndarray:
    """A mask as (H, W) bool, however it was saved. docs/data.md gives the rules."""
    with open_picture(path) as picture:
        pixels = _map_pixels(picture)
        if picture.mode == "P" and _has_void_index(picture, pixels):
            pixels = np.asarray(picture)
    return binarise(pixels, path)


def encode_png(pixels: np.ndarray) -> bytes:
    """A (H, W) map, a (H, W) bool mask or a (H, W, 3) RGB image as a PNG file's bytes."""
    if pixels.dtype == bool:
        pixels = pixels.astype(np.uint8) * 255
    return bytes(cv2.imencode(".png", pixels if pixels.ndim == 2 else pixels[..., ::-1])[1])


def write_png(path: Path, pixels: np.ndarray) -> None:
    write_bytes(path, encode_png(pixels), durable=False)


def _map_pixels(picture: Image.Image) -> np.ndarray:
    """Upright uint8, (H, W) or (H, W, 3), with any transparency laid over black."""
    if _is_deep(picture):
        pixels = to_8_bits(np.asarray(picture))
    elif picture.has_transparency_data:
        rgba = np.asarray(picture.convert("RGBA"))
        alpha = rgba[..., 3:]
        pixels = ((rgba[..., :3].astype(np.uint16) * alpha + 127) // 255).astype(np.uint8)
        if not pixels.any() and alpha.min() < 255:  # black ink on a clear sheet
            pixels = np.ascontiguousarray(alpha[..., 0])
    elif picture.mode in ("L", "RGB"):
        pixels = np.asarray(picture)
    else:
        pixels = np.asarray(picture.convert("L" if picture.mode == "1" else "RGB"))
    return turn(pixels, orientation_of(picture))


def _has_void_index(picture: Image.Image, colours: np.ndarray) -> bool:
    """Whether this is a PASCAL-style palette: class indices, and 255 for a coloured border."""
    used = np.flatnonzero(picture.histogram())
    is_grey = colours.ndim == 2 or (colours == colours[..., :1]).all()
    return len(used) > 2 and used[-1] == 255 and used[-2] < 128 and not is_grey


def _is_deep(picture: Image.Image) -> bool:
    return picture.mode.startswith(("I", "F"))


def to_8_bits(values: np.ndarray) -> np.ndarray:
    peak = values.max()
    if not np.isfinite(peak) or values.min() < 0 or peak > 65535:
        raise ValueError(f"its values run from {values.min()} to {peak}")
    if values.dtype.kind == "f" and peak <= 1:
        return np.rint(values * 255).astype(np.uint8)
    if peak <= 255:
        return np.rint(values).astype(np.uint8)
    scaled = np.rint(values / 257).astype(np.uint8)
    labels = np.unique(values[(scaled == 0) & (values > 0)])
    if 0 < len(labels) <= 8 and len(np.unique(scaled)) <= 32:
        scaled[np.isin(values, labels)] = 1  # small ids must not round to background
    return scaled
