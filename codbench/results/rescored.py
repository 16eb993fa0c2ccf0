"""Rescoring a record's maps, and the list of the records that held."""

import json
from pathlib import Path
from typing import Literal

import numpy as np

from codbench.errors import CodbenchError, some
from codbench.io.atomic import write_text
from codbench.io.digests import json_digest
from codbench.io.pairing import list_pictures
from codbench.io.text import read_text
from codbench.results.documents import Strict, validating
from codbench.results.record import Record
from codbench.results.statistics import per_seed
from codbench.results.validation import BOARD_KEYS, TOLERANCE

FILE_NAME = "rescored.json"


class _Entry(Strict):
    method: str
    test_set: str
    maps: str
    record: str  # a digest of the record's content, so that any edit ends its standing


class Rescored(Strict):
    format: Literal[1]
    rescored: list[_Entry]

    def __contains__(self, record: Record) -> bool:
        candidates = [entry for entry in self.rescored if entry.maps == record.maps_fingerprint]
        return bool(candidates) and _entry(record) in candidates


def _entry(record: Record) -> _Entry:
    content = record.model_dump(mode="json", exclude={"created"}, exclude_defaults=True)
    return _Entry(
        method=record.method,
        test_set=record.test_set.name,
        maps=record.maps_fingerprint,
        record=json_digest(content),
    )


def read_rescored(folder: Path) -> Rescored:
    path = folder / FILE_NAME
    if not path.exists():
        return Rescored(format=1, rescored=[])
    with validating(path, "list of rescored records"):
        return Rescored.model_validate_json(read_text(path))


def mark_rescored(folder: Path, record: Record) -> None:
    entries = sorted({*read_rescored(folder).rescored, _entry(record)}, key=str)
    content = Rescored(format=1, rescored=entries).model_dump()
    write_text(folder / FILE_NAME, json.dumps(content, indent=1) + "\n")


def rescore(record: Record, maps: Path, masks: Path) -> None:
    """Raise unless these maps and masks are the record's, and give every one of its figures."""
    # Imported here, since regenerating a leaderboard must not wait for Numba.
    from codbench.metrics.folders import score_matches
    from codbench.metrics.matching import match
    from codbench.results.from_scores import make_record

    mask_files = list_pictures(masks)
    if absent := [name for name in record.names if name not in mask_files]:
        raise CodbenchError(
            f"{masks} lacks {len(absent)} of the record's masks: {some(absent, 3)}."
        )
    map_files = list_pictures(maps)
    if absent := [name for name in record.names if name not in map_files]:
        raise CodbenchError(f"{maps} lacks {len(absent)} of the record's maps: {some(absent, 3)}.")
    found = match(map_files, {name: mask_files[name] for name in record.names}, (maps, masks))
    fresh = make_record(score_matches({"": found})[""], method="rescored", test_name="")
    if fresh.test_set.fingerprint != record.test_set.fingerprint:
        raise CodbenchError(f"The masks in {masks} are not those that the record was scored on.")
    if fresh.maps_fingerprint != record.maps_fingerprint:
        raise CodbenchError(f"The maps in {maps} are not those that the record was made from.")
    keys = [key for key in BOARD_KEYS if key in record.scores]
    gaps = np.abs(per_seed([fresh], keys) - per_seed([record], keys))[0].max(axis=1)
    wrong = [key for key, gap in zip(keys, gaps, strict=True) if gap > TOLERANCE]
    wrong += [
        f"the curve {key}"
        for key, curve in fresh.curves.items()
        if not np.allclose(curve, record.curves.get(key, curve), rtol=0, atol=TOLERANCE)
    ]
    if wrong:
        raise CodbenchError(f"The maps do not give the record's figures for {some(wrong)}.")
