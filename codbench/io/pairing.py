"""Finding pictures in folders, and pairing images with masks by stem."""

import os
import re
import unicodedata
from collections.abc import Container, Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PureWindowsPath

import numpy as np

from codbench.errors import CodbenchError, some
from codbench.geometry import Size
from codbench.io.images import read_header, read_mask, turn
from codbench.io.text import read_lines

SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
MOST_STRETCH = 1.1
MOST_WORDS = 128  # in a file name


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
    with os.scandir(folder) as entries:  # knows each entry's kind without a call per file
        return sorted(
            folder / each.name for each in entries if not is_litter(each.name) and each.is_dir()
        )


def read_list(path: Path, known: Container[str]) -> list[str]:
    """The stems in a list file, all of which must be `known`.

    A line starts with a stem, a file name or a path. Further columns are ignored.
    """
    stems = [_listed_stem(line, known) for line in read_lines(path)]
    if not stems:
        raise CodbenchError(f"{path} lists no images.")
    if unknown := [stem for stem in stems if stem not in known]:
        raise CodbenchError(f"{path} lists {len(unknown)} images that are absent: {some(unknown)}.")
    return sorted(set(stems))


def _listed_stem(line: str, known: Container[str]) -> str:
    # A name may hold spaces or commas itself, so each place where it could end is tried.
    ends = islice(re.finditer(r"[\s,;]+|$", line), MOST_WORDS)
    names = [PureWindowsPath(line[: end.start()].strip('"')).name for end in ends]
    with_suffix = [name for name in names if name.lower().endswith(SUFFIXES)]
    stems = [stem_of(name) for name in with_suffix[:1] or names[::-1]]
    return next((stem for stem in stems if stem in known), stems[0])


def same_proportions(first: Size, second: Size) -> bool:
    """Whether pictures of these sizes can show the same view, give or take a trimmed edge."""
    stretch = first[0] * second[1] / (first[1] * second[0])
    return 1 / MOST_STRETCH <= stretch <= MOST_STRETCH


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
