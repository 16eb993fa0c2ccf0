"""The standard splits, and finding them in the folder layouts that their publishers use."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from codbench.errors import CodbenchError, some
from codbench.io.pairing import Pair, list_pictures, subfolders

IMAGE_FOLDERS = ("imgs", "image", "images", "img", "jpegimages")
MASK_FOLDERS = ("gt", "gt_object", "masks", "mask", "labels", "annotations")
SYNTHETIC_MARKER = "SYNTHETIC"  # a file beside the image folder, so that copies stay marked
SEARCH_DEPTH = 4


@dataclass(frozen=True)
class StandardSplit:
    """`places` are patterns for the lower-cased end of the image folder's path, best first."""

    expected: int
    places: tuple[str, ...]
    stems: str = ""


_BUNDLE = r"(trainvaldataset|cod-traindataset|traindataset)/\w+"
TEST_SPLITS = {
    "CAMO": StandardSplit(250, (r"camo([-_]test)?/\w+", r"camo[^/]*/images/test")),
    "CHAMELEON": StandardSplit(76, (r"chameleon([-_]test)?/\w+",)),
    "COD10K": StandardSplit(
        2026, (r"cod10k([-_]test)?/\w+", r"cod10k[^/]*/test/\w+"), "(?!COD10K-NonCAM)"
    ),
    "NC4K": StandardSplit(4121, (r"nc4k/\w+",)),
}
TRAINING_SPLITS = {
    "CAMO-train": StandardSplit(1000, (_BUNDLE, r"camo[^/]*/images/train"), "camourflage_"),
    "COD10K-train": StandardSplit(3040, (_BUNDLE, r"cod10k[^/]*/train/\w+"), "COD10K-CAM-"),
}
STANDARD_SPLITS = TEST_SPLITS | TRAINING_SPLITS
TRAIN = "train"  # CAMO-train and COD10K-train together
EXPECTED = {name: split.expected for name, split in STANDARD_SPLITS.items()} | {TRAIN: 4040}


@dataclass(frozen=True)
class Split:
    """A named set of pairs. `expected` is the size of the whole set, where that is known."""

    name: str
    pairs: tuple[Pair, ...]
    expected: int | None = None
    synthetic: bool = False
    masks_without_image: tuple[str, ...] = field(default=(), compare=False)

    def __len__(self) -> int:
        return len(self.pairs)


def pair_folders(name: str, images: Path, masks: Path, stems: str = "") -> Split:
    """Pair each image whose stem matches `stems` with its mask. A missing mask is an error."""
    photos, labels = (_matching(list_pictures(folder), stems) for folder in (images, masks))
    if missing := [stem for stem in photos if stem not in labels]:
        raise CodbenchError(
            f"{len(missing)} images in {images} have no mask in {masks}: {some(missing)}."
        )
    shares_masks = images.parent != masks.parent  # raw CAMO keeps both splits' masks together
    return Split(
        name,
        tuple(Pair(stem, photo, labels[stem]) for stem, photo in photos.items()),
        EXPECTED.get(name),
        (masks.parent / SYNTHETIC_MARKER).exists(),
        () if shares_masks else tuple(stem for stem in labels if stem not in photos),
    )


def plain_folders(folder: Path) -> tuple[Path, Path] | None:
    """The image folder and the mask folder directly inside `folder`, if it has both."""
    images, masks = _child(folder, IMAGE_FOLDERS), _child(folder, MASK_FOLDERS)
    return (images, masks) if images and masks else None


def find_standard_split(root: Path, name: str) -> Split | None:
    """A standard split at or below `root`, in any publisher's layout."""
    if name == TRAIN:
        return _find_training_set(root)
    for images, masks in _places(root, STANDARD_SPLITS[name].places):
        if split := pair_folders(name, images, masks, STANDARD_SPLITS[name].stems):
            return split
    return None


def find_test_masks(root: Path, name: str) -> Path | None:
    """The mask folder of a standard test split at or below `root`."""
    return next((masks for _, masks in _places(root, TEST_SPLITS[name].places)), None)


def join(name: str, splits: list[Split], expected: int | None = None) -> Split:
    """Several splits as one. A stem that two of them share is an error."""
    pairs: dict[str, Pair] = {}
    for pair in (pair for split in splits for pair in split.pairs):
        if pairs.setdefault(pair.name, pair) != pair:
            raise CodbenchError(f"{pairs[pair.name].image} and {pair.image} have the same stem.")
    return Split(
        name,
        tuple(pairs[stem] for stem in sorted(pairs)),
        expected,
        any(split.synthetic for split in splits),
        tuple(stem for split in splits for stem in split.masks_without_image),
    )


def _find_training_set(root: Path) -> Split | None:
    for images, masks in _places(root, (_BUNDLE,)):
        return pair_folders(TRAIN, images, masks, "(?!COD10K-NonCAM)")
    parts = [split for name in TRAINING_SPLITS if (split := find_standard_split(root, name))]
    return join(TRAIN, parts, EXPECTED[TRAIN]) if parts else None


def _places(root: Path, patterns: tuple[str, ...]) -> Iterator[tuple[Path, Path]]:
    candidates = list(_image_folders(root.absolute(), SEARCH_DEPTH))
    for pattern in patterns:
        for images, masks in candidates:
            if re.search(f"/{pattern}$", images.as_posix().lower()):
                yield images, masks


def _image_folders(folder: Path, depth: int) -> Iterator[tuple[Path, Path]]:
    """Every (image folder, mask folder) at or below `folder`."""
    if found := plain_folders(folder):
        images, masks = found
        by_split = [sub for name in ("train", "test") if (sub := _child(images, (name,)))]
        yield from ((each, masks) for each in by_split or [images])
    elif depth:
        for sub in _readable_subfolders(folder):
            yield from _image_folders(sub, depth - 1)


def _child(folder: Path, names: tuple[str, ...]) -> Path | None:
    children = {sub.name.lower(): sub for sub in _readable_subfolders(folder)}
    return next((children[name] for name in names if name in children), None)


def _readable_subfolders(folder: Path) -> list[Path]:
    try:
        return subfolders(folder)
    except PermissionError:  # such as lost+found
        return []


def _matching(files: Mapping[str, Path], stems: str) -> dict[str, Path]:
    return {stem: file for stem, file in files.items() if re.match(stems, stem)}
