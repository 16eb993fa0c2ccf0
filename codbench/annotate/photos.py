"""The photos that are labelled: knowing one again, and handing it to other programs upright."""

import io
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from codbench.annotate.annotation import Photo
from codbench.io.images import open_picture, orientation_of, photo_pixels, read_header, read_image

THUMBNAIL = (16, 16)
GREY_LEVELS_OF_NOISE = 8


def describe_photo(path: Path) -> Photo:
    state = path.stat()
    return _describe(path, state.st_mtime_ns, state.st_size)


@lru_cache(maxsize=64)
def _describe(path: Path, *_version: int) -> Photo:
    grey = cv2.cvtColor(read_image(path, at_least=256), cv2.COLOR_RGB2GRAY)
    thumbnail = cv2.resize(grey, THUMBNAIL, interpolation=cv2.INTER_AREA)
    return Photo(file=path.name, size=read_header(path)[0], thumbnail=thumbnail.tobytes().hex())


def same_picture(first: Photo, second: Photo) -> bool:
    """True after new tags or a new encoding; False after a crop, a turn or a replacement."""
    a, b = (np.array(list(bytes.fromhex(each.thumbnail))) for each in (first, second))
    return first.size == second.size and np.abs(a - b).max() <= GREY_LEVELS_OF_NOISE


def upright_file(path: Path) -> tuple[bytes, str]:
    """A file that every program shows as codbench reads it, and its format: jpeg or png."""
    with open_picture(path) as picture:
        is_plain = picture.mode in ("RGB", "L") and orientation_of(picture) == 1
        kind = "jpeg" if picture.format in ("JPEG", "MPO") else "png"
        if is_plain and picture.format in ("JPEG", "PNG"):
            return path.read_bytes(), kind
        upright = Image.fromarray(photo_pixels(picture))
    upright.save(content := io.BytesIO(), kind, quality=95, subsampling=0, compress_level=1)
    return content.getvalue(), kind
