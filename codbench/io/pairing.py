"""Finding pictures in folders, and pairing images with masks by stem."""

import os
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from codbench.errors import CodbenchError
from codbench.geometry import Size
from codbench.io.images import read_header, read_mask, turn

SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")


def is_litter(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def stem_of(name: str) -> str:
    """A file name without its picture suffix, in the one Unicode form that we compare."""
    stem = name.rpartition(".")[0] if name.lower().endswith(SUFFIXES) else name
    return unicodedata.normalize("NFC", stem)  # macOS writes accents decomposed


def by_stem(files: Iterable[Path]) -> dict[str, Path]:
    """Files by stem, in order of stem. Two files with one stem are an error."""
    found: dict[str, Path] = {}
    for file in files:
        other = found.setdefault(stem_of(file.name), file)
        if other != file:
            first, second = sorted([other, file])
            raise CodbenchError(f"{first} and {second} have the same stem. Remove or rename one.")
    return dict(sorted(found.items()))


def list_pictures(folder: Path) -> dict[str, Path]:
    """The pictures directly in a folder, by stem."""
    try:
        names = os.listdir(folder)  # noqa: PTH208 - twice as fast on large folders
    except OSError as error:
        raise CodbenchError(f"Cannot list {folder}: {error.strerror}.") from error
    return by_stem(
        folder / name for name in names if name.lower().endswith(SUFFIXES) and not is_litter(name)
    )


def subfolders(folder: Path) -> list[Path]:
    return sorted(sub for sub in folder.iterdir() if not is_litter(sub.name) and sub.is_dir())


@dataclass(frozen=True)
class Pair:
    """An image and its mask."""

    name: str
    image: Path
    mask: Path

    def image_size(self) -> Size:
        return read_header(self.image)[0]

    def mask_orientation(self) -> int:
        """The EXIF turn that lays the mask over the upright image.

        A tool that ignores EXIF draws the mask on the stored pixels; its proportions show that.
        """
        (width, height), orientation = read_header(self.image)
        if orientation < 5:
            return 1
        mask_width, mask_height = read_header(self.mask)[0]
        return orientation if (width - height) * (mask_width - mask_height) < 0 else 1

    def upright_mask(self) -> np.ndarray:
        """(H, W) bool at the mask's own size, turned like the image."""
        return turn(read_mask(self.mask), self.mask_orientation())
