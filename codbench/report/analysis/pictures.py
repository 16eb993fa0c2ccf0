"""Rows of pictures: an image, its mask, and maps of it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from codbench.errors import CodbenchError, some
from codbench.geometry import resize, size_of
from codbench.io.images import read_image, read_prediction
from codbench.io.layouts import STANDARD_SPLITS, find_standard_split, pair_folders, plain_folders
from codbench.io.pairing import Pair, list_pictures, subfolders
from codbench.metrics import score
from codbench.report.columns import LABELS
from codbench.results.record import Record
from codbench.results.validation import TOLERANCE

Panel = tuple[str, np.ndarray]  # a caption and a picture
NamedMaps = Callable[[Pair], Mapping[str, np.ndarray]]  # a model's maps, (H, W) from 0 to 1

LONGEST_SIDE = 400
SEARCH_DEPTH = 3  # reaches <out>/maps/<run>/<dataset> from <out>


def find_pairs(root: Path, test_name: str) -> dict[str, Pair]:
    """A test set's images and masks, in a data root or in its own folder."""
    split = find_standard_split(root, test_name) if test_name in STANDARD_SPLITS else None
    for folder in (root / test_name, root):
        if split is None and folder.is_dir() and (found := plain_folders(folder)):
            split = pair_folders(test_name, *found)
    if split is None:
        raise CodbenchError(f"{root} holds no images and masks of {test_name}.")
    return {pair.name: pair for pair in split.pairs}


def find_maps(record: Record, pairs: Sequence[Pair], roots: Sequence[Path]) -> dict[str, Path]:
    """The record's maps of `pairs`. They are known by their scores, so none can be mislabelled."""
    expected = dict(zip(record.names, record.per_image["mae"], strict=True))
    for folder in (folder for root in roots for folder in _folders(root, SEARCH_DEPTH)):
        files = list_pictures(folder)
        if all(pair.name in files for pair in pairs) and all(
            abs(_mae(files[pair.name], pair) - expected[pair.name]) < TOLERANCE for pair in pairs
        ):
            return files
    raise CodbenchError(
        f"No maps in {some(roots)} give the scores of {record.label} on {record.test_set.name}. "
        "Add its folder with --maps."
    )


def _folders(root: Path, depth: int) -> Iterator[Path]:
    yield root
    for sub in subfolders(root) if depth else ():
        yield from _folders(sub, depth - 1)


def _mae(path: Path, pair: Pair) -> float:
    return score(read_prediction(path), pair.upright_mask()).mae


def panels(pair: Pair, maps: Mapping[str, np.ndarray]) -> list[Panel]:
    """The image, its mask and `maps`, all at one small size."""
    image = read_image(pair.image, at_least=LONGEST_SIDE)
    scale = LONGEST_SIDE / max(size_of(image))
    width, height = (max(1, round(side * scale)) for side in size_of(image))
    greys = [("mask", pair.upright_mask()), *maps.items()]
    return [
        (pair.name, resize(image, (width, height))),
        *((caption, resize(grey.astype(np.float32), (width, height))) for caption, grey in greys),
    ]


def method_maps(
    pair: Pair, runs: Mapping[str, tuple[Record, dict[str, Path]]], key: str
) -> dict[str, np.ndarray]:
    """Each run's map of `pair`, under a caption with its score."""
    maps = {}
    for label, (record, files) in runs.items():
        value = record.per_image[key][record.names.index(pair.name)]
        maps[f"{label}: {LABELS[key]} {value:.3f}"] = read_prediction(
            files[pair.name]
        ) / np.float32(255)
    return maps
