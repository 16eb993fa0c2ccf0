"""Reading and writing pictures: photos, prediction maps and masks."""

import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import kornia_rs
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError
from PIL.PngImagePlugin import PngImageFile

from codbench.errors import CodbenchError
from codbench.geometry import Size
from codbench.io.atomic import atomic_path, write_bytes
from codbench.io.binarise import binarise

MAX_PIXELS = 160_000_000
JPEG_BLACK = 16  # at some qualities, black decodes as a little more than 0
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP")

_PNG_HEADER = 33  # the signature and the IHDR chunk
_TEXT = b"tEXtSoftware\0codbench prediction"
_MAP_MARK = struct.pack(">I", len(_TEXT) - 4) + _TEXT + struct.pack(">I", zlib.crc32(_TEXT))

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
        # Given a name, Pillow maps the file into memory, which garbles a turned TIFF.
        with path.open("rb") as file, Image.open(file, formats=FORMATS) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise CodbenchError(too_large)
            yield picture
    except Image.DecompressionBombError as error:
        raise CodbenchError(too_large) from error
    except UnidentifiedImageError as error:
        kinds = ", ".join(FORMATS)
        raise CodbenchError(f"{path} is damaged, or in none of the formats {kinds}.") from error
    except (OSError, SyntaxError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise CodbenchError(f"Cannot read {path} as a picture: {reason}.") from error


def orientation_of(picture: Image.Image) -> int:
    """The EXIF turn that the decoded pixels still need; 1 when there is none or it is invalid."""
    if picture.format == "TIFF" or "exif" not in picture.info:  # Pillow turns TIFFs as it decodes
        return 1
    exif = Image.Exif()  # getexif() would add the orientation in XMP, which browsers ignore
    try:
        exif.load(picture.info["exif"])
        orientation = exif.get(ExifTags.Base.Orientation)
    except (SyntaxError, struct.error):
        return 1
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
        pixels = _map_pixels(picture, path)
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def read_mask(path: Path) -> np.ndarray:
    """A mask as (H, W) bool, however it was saved. docs/metrics.md gives the rules."""
    with open_picture(path) as picture:
        pixels = _map_pixels(picture, path, labels=True)
        if picture.mode == "P" and _has_void_index(picture, pixels):
            pixels = np.asarray(picture)
        elif picture.format == "JPEG" and not pixels.min() < pixels.max() <= JPEG_BLACK:
            pixels = pixels * (pixels > JPEG_BLACK)  # unless it is all there is, as in a 0/1 mask
    return binarise(pixels, path)


def encode_png(pixels: np.ndarray) -> bytes:
    """A (H, W) map, a (H, W) bool mask or a (H, W, 3) RGB image as a PNG file's bytes."""
    if pixels.dtype == bool:
        pixels = pixels.astype(np.uint8) * 255
    return bytes(cv2.imencode(".png", pixels if pixels.ndim == 2 else pixels[..., ::-1])[1])


def write_png(path: Path, pixels: np.ndarray) -> None:
    write_bytes(path, encode_png(pixels), durable=False)


def write_map(path: Path, prediction: np.ndarray) -> None:
    """A prediction as a PNG that says so, which tells it from a mask that must not be replaced."""
    png = encode_png(prediction)
    write_bytes(path, png[:_PNG_HEADER] + _MAP_MARK + png[_PNG_HEADER:], durable=False)


def is_our_map(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(_PNG_HEADER + len(_MAP_MARK)).endswith(_MAP_MARK)


def write_jpeg(path: Path, image: np.ndarray) -> None:
    """A (H, W, 3) RGB picture to look at; a PNG of a photo is slow to write, and large."""
    with atomic_path(path, durable=False) as partial:
        Image.fromarray(image).save(partial, "JPEG", quality=92)


def to_8_bits(values: np.ndarray, labels: bool = False) -> np.ndarray:
    """Floats from 0 to 1, or 8-bit or 16-bit values in any type, as uint8.

    With `labels`, no whole number above 0 becomes 0. Raises ValueError for other ranges.
    """
    peak = values.max()
    if not np.isfinite(peak) or values.min() < 0 or peak > 65535:
        raise ValueError(f"its values run from {values.min()} to {peak}")
    if values.dtype.kind == "f" and peak <= 1:
        return np.rint(values * 255).astype(np.uint8)
    if peak <= 255:
        return np.rint(values).astype(np.uint8)
    scaled = np.rint(values / np.float32(257)).astype(np.uint8)
    return np.maximum(scaled, values >= 1) if labels else scaled


def _map_pixels(picture: Image.Image, path: Path, labels: bool = False) -> np.ndarray:
    """Upright uint8, (H, W) or (H, W, 3)."""
    orientation = orientation_of(picture)
    if _is_deep(picture):
        pixels = to_8_bits(np.asarray(picture), labels)
    elif picture.has_transparency_data:
        pixels = flatten(np.asarray(picture.convert("RGBA")))
    elif _is_smooth_grey_png(picture, path):
        pixels = _decode_grey_png(path.read_bytes(), picture.size)
    elif picture.mode in ("L", "RGB"):
        pixels = np.asarray(picture)
    else:
        pixels = np.asarray(picture.convert("L" if picture.mode == "1" else "RGB"))
    return turn(pixels, orientation)


def flatten(rgba: np.ndarray) -> np.ndarray:
    """The map or mask that (H, W, 4) uint8 shows, as (H, W) or (H, W, 3)."""
    colours, alpha = rgba[..., :3], rgba[..., 3:]
    if alpha.min() == alpha.max() or (colours == alpha).all():
        return np.ascontiguousarray(colours)
    over_black = ((colours.astype(np.uint16) * alpha + 127) // 255).astype(np.uint8)
    return over_black if over_black.any() else np.ascontiguousarray(alpha[..., 0])  # black ink


def _is_smooth_grey_png(picture: Image.Image, path: Path) -> bool:
    """Whether this is the usual map or mask, which Kornia decodes several times faster than Pillow.

    Kornia holds the GIL, so noisy files, which take long, are better left to Pillow's threads.
    """
    # The mode "L" also covers 2 and 4 bits; the tile names the format in the file.
    is_grey_png = isinstance(picture, PngImageFile) and [t[3] for t in picture.tile] == ["L"]
    return is_grey_png and path.stat().st_size < picture.width * picture.height / 4


def _decode_grey_png(content: bytes, size: Size) -> np.ndarray:
    try:
        return kornia_rs.io.decode_image_png_u8(content, size[::-1], "mono")[..., 0]
    except Exception as error:  # it raises nothing narrower
        raise ValueError(str(error).rstrip(".")) from error


def _has_void_index(picture: Image.Image, colours: np.ndarray) -> bool:
    """Whether this is a PASCAL-style palette: class indices, and 255 for a coloured border."""
    used = np.flatnonzero(picture.histogram())
    is_grey = colours.ndim == 2 or (colours == colours[..., :1]).all()
    return len(used) > 2 and used[-1] == 255 and used[-2] < 128 and not is_grey


def _is_deep(picture: Image.Image) -> bool:
    return picture.mode.startswith(("I", "F"))
