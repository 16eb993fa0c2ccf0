"""Scoring files on every core. Each mask is read once, however many methods it serves."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from codbench.errors import CodbenchError, some
from codbench.io.images import read_header, read_image, read_mask, read_prediction, turn
from codbench.io.layouts import plain_folders
from codbench.io.pairing import Pair, list_pictures, stem_of
from codbench.io.threads import in_threads
from codbench.metrics.arrays import lies_on_its_side
from codbench.metrics.matching import Match, find_matches
from codbench.metrics.rare import NEEDS_PHOTO
from codbench.metrics.tally import SetScores, Tally
from codbench.metrics.target import Target
from codbench.progress import track

Key = TypeVar("Key", bound=Hashable)


def score_folders(
    preds: Path | str,
    masks: Path | str,
    *,
    rare: Sequence[str] = (),
    allow_missing: bool = False,
    workers: int | None = None,
) -> SetScores:
    """Score each mask's prediction, paired by stem. A mask without a prediction is an error."""
    matches = find_matches(Path(preds), Path(masks), allow_missing)
    if len(matches) > 1:
        raise CodbenchError(
            f"{preds} holds several sets of predictions: {some(map('/'.join, matches))}. Give one."
        )
    (scores,) = score_matches(matches, rare=rare, workers=workers).values()
    return scores


def score_matches(
    matches: Mapping[Key, Match],
    *,
    rare: Sequence[str] = (),
    detailed: bool = True,
    workers: int | None = None,
) -> dict[Key, SetScores]:
    tallies = {key: Tally(rare, detailed) for key in matches}
    by_mask: dict[Path, list[tuple[Tally, str, Path]]] = {}
    for key, found in matches.items():
        for name, (pred, mask) in found.files.items():
            by_mask.setdefault(mask, []).append((tallies[key], name, pred))
    photos_beside = cache(_photos_beside)

    def score_mask(mask: Path) -> None:
        def photo_file() -> Path | None:
            return photos_beside(mask.parent).get(stem_of(mask.name))

        shared = Target(read_mask(mask))
        photo = read_image(file) if NEEDS_PHOTO in rare and (file := photo_file()) else None
        for tally, name, pred in by_mask[mask]:
            pixels, target = read_prediction(pred), shared
            if lies_on_its_side(pixels, target.size) and (file := photo_file()):
                pixels, target = _upright(pixels, target, Pair(name, file, mask))
            try:
                tally.add(name, pixels, target, photo)
            except CodbenchError as error:
                raise CodbenchError(f"{pred}: {error.__cause__}") from error

    for _ in track(in_threads(score_mask, by_mask, workers), "Scoring", len(by_mask)):
        pass
    return {key: tally.result() for key, tally in tallies.items()}


def _photos_beside(masks: Path) -> dict[str, Path]:
    beside = plain_folders(masks.absolute().parent)
    return list_pictures(beside[0]) if beside else {}


def _upright(pred: np.ndarray, target: Target, pair: Pair) -> tuple[np.ndarray, Target]:
    """Turn whichever of the two was made on the stored pixels of a photo with an EXIF turn."""
    if (orientation := pair.mask_orientation()) != 1:
        return pred, Target(turn(target.mask, orientation))
    return turn(pred, read_header(pair.image)[1]), target
