"""The standard splits, and finding them in the folder layouts that their publishers use."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from codbench.errors import CodbenchError, some
from codbench.io.pairing import Pair, list_pictures, read_list, subfolders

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


_BUNDLE = r"(trainvaldataset|cod-traindataset|traindataset|cod_train/0)/\w+"
_RAW_CAMO = r"camo([-_ .][^/]*)?/images"
_SPLIT_FOLDERS = ("train", "val", "test")
# TrainDataset/CAMO/Imgs is not CAMO's test set.
_INSIDE_TRAINING = r"/(cod[-_]?)?train(val)?([-_]?(data)?set)?/[^/]+/[^/]+$"
TEST_SPLITS = {
    "CAMO": StandardSplit(250, (r"camo([-_]test)?/\w+", f"{_RAW_CAMO}/test")),
    "CHAMELEON": StandardSplit(76, (r"chameleon([-_]test)?/\w+",)),
    "COD10K": StandardSplit(
        2026, (r"cod10k([-_]test)?/\w+", r"cod10k[^/]*/test/\w+"), "(?!COD10K-NonCAM)"
    ),
    "NC4K": StandardSplit(4121, (r"nc4k/\w+",)),
}
TRAINING_SPLITS = {
    "CAMO-train": StandardSplit(1000, (_BUNDLE, f"{_RAW_CAMO}/train"), "camourflage_"),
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


def pair_folders(
    name: str, images: Path, masks: Path, stems: str = "", listed: Path | None = None
) -> Split:
    """Pair images with their masks. A missing mask is an error.

    Only stems that match the pattern `stems` count, and that are in the list file `listed`.
    """
    photos, labels = (_matching(list_pictures(folder), stems) for folder in (images, masks))
    # Raw CAMO keeps both splits' masks together.
    shares_masks = images.name.lower() in _SPLIT_FOLDERS and masks.name.lower() in MASK_FOLDERS
    if listed is not None:
        photos, shares_masks = {stem: photos[stem] for stem in read_list(listed, photos)}, True
    if missing := [stem for stem in photos if stem not in labels]:
        raise CodbenchError(
            f"{len(missing)} images in {images} have no mask in {masks}: {some(missing)}."
        )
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
    for images, masks in _places(root, STANDARD_SPLITS[name].places, name in TEST_SPLITS):
        if split := pair_folders(name, images, masks, STANDARD_SPLITS[name].stems):
            return split
    return None


def find_other_folders(root: Path) -> dict[str, tuple[Path, Path]]:
    """The (image folder, mask folder) pairs at or below `root` that are no standard split.

    Each is named by its path from `root`.
    """
    root, found = _absolute(root), {}
    for images, masks in _image_folders(root, SEARCH_DEPTH):
        if not any(
            _is_at(images, pattern, name in TEST_SPLITS)
            for name, split in STANDARD_SPLITS.items()
            for pattern in split.places
        ):
            parts = images.relative_to(root).parts
            name = "/".join(part for part in parts if part.lower() not in IMAGE_FOLDERS)
            name = name or root.name
            found[f"./{name}" if name in EXPECTED else name] = images, masks
    return found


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
        if bundle := pair_folders(TRAIN, images, masks, "(?!COD10K-NonCAM)"):
            return bundle
    parts = [split for name in TRAINING_SPLITS if (split := find_standard_split(root, name))]
    return join(TRAIN, parts, EXPECTED[TRAIN]) if parts else None


def _places(
    root: Path, patterns: tuple[str, ...], for_testing: bool = False
) -> Iterator[tuple[Path, Path]]:
    candidates = list(_image_folders(_absolute(root), SEARCH_DEPTH))
    for pattern in patterns:
        yield from (each for each in candidates if _is_at(each[0], pattern, for_testing))


def _is_at(images: Path, pattern: str, for_testing: bool) -> bool:
    path = images.as_posix().lower()
    if for_testing and re.search(_INSIDE_TRAINING, path):
        return False
    return re.search(f"/{pattern}$", path) is not None


def _absolute(root: Path) -> Path:
    if not root.is_dir():
        raise CodbenchError(f"The data folder {root} does not exist, or is not a folder.")
    return Path(os.path.abspath(root))  # noqa: PTH100 - resolving would lose a link's own name


def _image_folders(folder: Path, depth: int) -> Iterator[tuple[Path, Path]]:
    """Every (image folder, mask folder) at or below `folder`."""
    found = plain_folders(folder)
    if found:
        images, masks = found
        by_split = [
            (sub, _child(masks, (name,)) or masks)
            for name in _SPLIT_FOLDERS
            if (sub := _child(images, (name,)))
        ]
        yield from by_split or [found]
    for sub in _readable_subfolders(folder) if depth else ():
        if sub not in (found or ()):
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
