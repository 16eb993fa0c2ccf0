"""Scoring files on every core. Each mask is read once, however many methods it serves."""

import os
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from codbench.errors import CodbenchError, some
from codbench.io.images import read_image, read_mask, read_prediction
from codbench.io.layouts import plain_folders
from codbench.io.pairing import list_pictures
from codbench.metrics.rare import NEEDS_PHOTO
from codbench.metrics.tally import SetScores, Tally
from codbench.metrics.target import Target
from codbench.progress import track

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")


@dataclass(frozen=True)
class Match:
    """One method's predictions for one set: name -> (prediction file, mask file).

    unused: predictions that have no mask. missing: masks that were left out for want of one.
    """

    files: dict[str, tuple[Path, Path]]
    unused: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()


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


def score_folders(
    preds: Path | str,
    masks: Path | str,
    *,
    rare: Sequence[str] = (),
    allow_missing: bool = False,
    workers: int | None = None,
) -> SetScores:
    """Score each mask's prediction, paired by stem. A mask without a prediction is an error."""
    files = list_pictures(Path(preds)), list_pictures(Path(masks))
    found = match(*files, (preds, masks), allow_missing)
    return score_matches({"": found}, rare=rare, workers=workers)[""]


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
    photos = _photos(by_mask) if NEEDS_PHOTO in rare else {}

    def score_mask(mask: Path) -> None:
        target = Target(read_mask(mask))
        photo = read_image(photos[mask]) if photos else None
        for tally, name, pred in by_mask[mask]:
            pixels = read_prediction(pred)
            try:
                tally.add(name, pixels, target, photo)
            except CodbenchError as error:
                raise CodbenchError(f"{pred}: {error.__cause__}") from error

    for _ in track(_in_threads(score_mask, by_mask, workers), "Scoring", len(by_mask)):
        pass
    return {key: tally.result() for key, tally in tallies.items()}


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _in_threads(
    work: Callable[[Item], None], items: Iterable[Item], workers: int | None
) -> Iterator[None]:
    """Yield as each item is done. Few are queued, so that an error or Ctrl-C stops it at once."""
    workers = workers or available_cores()
    pool = ThreadPoolExecutor(workers)
    queued: deque[Future[None]] = deque()
    try:
        for item in items:
            queued.append(pool.submit(work, item))
            if len(queued) > 16 * workers:
                yield queued.popleft().result()
        yield from (future.result() for future in queued)
    finally:
        pool.shutdown(cancel_futures=True)


def _photos(masks: Iterable[Path]) -> dict[Path, Path]:
    """Each mask's photo, from the image folder beside the masks' folder."""
    photos = {}
    for folder in {mask.parent for mask in masks}:
        if beside := plain_folders(folder.absolute().parent):
            images = list_pictures(beside[0])
            photos |= {m: images[s] for s, m in list_pictures(folder).items() if s in images}
    if missing := [mask for mask in masks if mask not in photos]:
        raise CodbenchError(
            f"{NEEDS_PHOTO} needs each mask's photo, in a folder such as Imgs beside the masks' "
            f"folder. There is none for {some(missing, 3)}."
        )
    return photos
