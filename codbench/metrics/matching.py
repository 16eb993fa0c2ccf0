"""Which prediction belongs to which mask, in one folder or a tree of methods and datasets."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from codbench.errors import CodbenchError, some
from codbench.io.layouts import (
    IMAGE_FOLDERS,
    MASK_FOLDERS,
    SEARCH_DEPTH,
    TEST_SPLITS,
    plain_folders,
)
from codbench.io.pairing import list_pictures, subfolders
from codbench.progress import say

_STANDARD_NAME = re.compile(
    rf"(?:te(?:st)?[-_])?({'|'.join(TEST_SPLITS)})(?:[-_]?te(?:st)?(?:ing)?|-v[.\d].*)?",
    re.IGNORECASE,
)


class Run(NamedTuple):
    method: str
    dataset: str


@dataclass(frozen=True)
class Match:
    """One method's predictions for one set: name -> (prediction file, mask file).

    unused: predictions that have no mask. missing: masks that were left out for want of one.
    """

    files: dict[str, tuple[Path, Path]]
    unused: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()

    @property
    def masks(self) -> Path:
        """The masks' folder."""
        return next(iter(self.files.values()))[1].parent


def match(
    preds: Mapping[str, Path],
    masks: Mapping[str, Path],
    places: tuple[object, object],
    allow_missing: bool = False,
) -> Match:
    """Pair files by name. `places` say in messages where the predictions and the masks are."""
    for files, kind, place in zip((preds, masks), ("predictions", "masks"), places, strict=True):
        if not files:
            raise CodbenchError(f"There are no {kind} in {place}.")
    missing = tuple(name for name in masks if name not in preds)
    if len(missing) == len(masks):
        raise CodbenchError(
            f"No prediction in {places[0]} ({some(preds, 2)}) has the name of a mask in "
            f"{places[1]} ({some(masks, 2)})."
        )
    if missing and not allow_missing:
        raise CodbenchError(
            f"{len(missing)} of the {len(masks)} masks in {places[1]} have no prediction in "
            f"{places[0]}: {some(missing, 20)}. Add them, or pass --allow-missing."
        )
    return Match(
        {name: (preds[name], mask) for name, mask in masks.items() if name in preds},
        tuple(name for name in preds if name not in masks),
        missing,
    )


def find_matches(preds: Path, masks: Path, allow_missing: bool = False) -> dict[Run, Match]:
    """Every folder of predictions at or below `preds`, matched with its masks below `masks`.

    A folder belongs to the dataset that its path names, or else to the one that has its stems.
    What remains of its path is the method's name.
    """
    preds, masks = map(Path, map(os.path.abspath, (preds, masks)))  # links keep their own names
    datasets = [_Dataset(folder) for folder in _mask_folders(masks, SEARCH_DEPTH)]
    if not datasets:
        raise CodbenchError(f"There are no masks in {masks}.")
    matches: dict[Run, Match] = {}
    strays: list[Path] = []
    for folder, files, dataset in _prediction_folders(preds, datasets, SEARCH_DEPTH):
        if dataset is None:
            strays.append(folder)
            continue
        run = Run(_method(folder, preds, dataset.name), dataset.name)
        if run in matches:
            raise CodbenchError(f"{preds} has two folders for {run.method} on {run.dataset}.")
        matches[run] = match(files, dataset.masks, (folder, dataset.folder), allow_missing)
    if not matches:  # match() says why, with examples of both sides' names
        match(list_pictures(strays[0]), datasets[0].masks, (strays[0], masks))
        raise CodbenchError(f"No folder in {preds} belongs to a dataset in {masks}.")
    if strays:
        say(f"Left out, since they match no dataset in {masks}: {some(strays)}.")
    return matches


def dataset_name(folder_name: str) -> str:
    """A standard test set's own name for spellings such as TE-CAMO or COD10K-v3."""
    found = _STANDARD_NAME.fullmatch(folder_name)
    return found[1].upper() if found else folder_name


class _Dataset:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        parts = [part for part in folder.parts if part.lower() not in MASK_FOLDERS]
        is_split = len(parts) > 1 and parts[-1].lower() in ("test", "train")
        self.name = dataset_name(parts[-1])
        if is_split and (whole := dataset_name(parts[-2])) in TEST_SPLITS:
            self.name = whole if parts[-1].lower() == "test" else f"{whole}-train"

    def has(self, stem: str) -> bool:
        return stem in self.masks

    @cached_property
    def masks(self) -> dict[str, Path]:
        """Without those that a raw archive keeps beside a standard test set's."""
        masks = list_pictures(self.folder)
        if self.name not in TEST_SPLITS:
            return masks
        beside = plain_folders(self.folder.parent)
        if beside and (tests := _children(beside[0], ("test",))):
            photos = list_pictures(tests[0])
            masks = {stem: file for stem, file in masks.items() if stem in photos}
        stems = TEST_SPLITS[self.name].stems
        return {stem: file for stem, file in masks.items() if re.match(stems, stem)}


def _mask_folders(folder: Path, depth: int) -> Iterator[Path]:
    has_pictures = bool(list_pictures(folder))
    if named := _children(folder, MASK_FOLDERS):
        yield from _mask_folders(named[0], depth - 1)
        return
    inside = [
        found
        for sub in (subfolders(folder) if depth > 0 else ())
        if sub.name.lower() not in IMAGE_FOLDERS and os.access(sub, os.R_OK)
        for found in _mask_folders(sub, depth - 1)
    ]
    # Pictures beside datasets are a stray figure; folders beside masks are such as edge maps.
    if has_pictures and not any(_Dataset(found).name in TEST_SPLITS for found in inside):
        yield folder
    else:
        yield from inside


def _children(folder: Path, names: tuple[str, ...]) -> list[Path]:
    subs = subfolders(folder)
    return [sub for name in names for sub in subs if sub.name.lower() == name]


def _prediction_folders(
    folder: Path, datasets: list[_Dataset], depth: int
) -> Iterator[tuple[Path, dict[str, Path], _Dataset | None]]:
    """The folders where the search ends, each with its pictures and, if it has one, its dataset."""
    named = _named(folder, datasets)
    files = list_pictures(folder)
    sharing = [each for each in named or datasets if any(map(each.has, files))]
    if len(sharing) > 1:
        raise CodbenchError(
            f"The masks for {folder} may be in any of {some(each.folder for each in sharing)}. "
            "Give one of these, or name the folder after its dataset."
        )
    inside = subfolders(folder) if depth and not sharing else []
    if not inside:
        yield folder, files, next(iter(sharing or named), None)
    # Beside a dataset's folder lie other datasets, even if their files have the same names.
    are_datasets = any(_named(sub, datasets) for sub in inside)
    for sub in inside:
        candidates = _named(sub, datasets) if are_datasets else named or datasets
        yield from _prediction_folders(sub, candidates, depth - 1)


def _named(folder: Path, datasets: list[_Dataset]) -> list[_Dataset]:
    name = dataset_name(folder.name).casefold()
    return [each for each in datasets if each.name.casefold() == name]


def _method(folder: Path, root: Path, dataset: str) -> str:
    def own(path: Path) -> list[str]:
        return [part for part in path.parts if dataset_name(part).casefold() != dataset.casefold()]

    return "/".join(own(folder.relative_to(root)) or own(root)[-1:])
