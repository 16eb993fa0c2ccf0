"""Records on disk: a folder of JSON files, one for each method, seed, image set and prompt set."""

import json
import re
from pathlib import Path

from codbench.errors import CodbenchError
from codbench.io.atomic import write_text
from codbench.io.digests import json_digest
from codbench.io.text import read_text
from codbench.progress import track
from codbench.results.documents import validating
from codbench.results.record import FORMAT, Record
from codbench.results.validation import check_image_sets, first_flaw


def slug(text: str) -> str:
    """`text` as a safe part of a file name."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower().replace("+", " plus ")).strip("-")[:60] or "x"


def record_path(folder: Path, record: Record) -> Path:
    """Where a record lives. Only a repeat of the same experiment gets the same path."""
    prompts = record.prompts
    words = [record.schedule, record.test_set.name, prompts and f"{prompts.type}-{prompts.name}"]
    words.append(None if record.seed is None else f"seed{record.seed}")
    experiment = record.model_dump(
        mode="json",
        include={"method", "group", "schedule", "seed", "test_set", "training_set", "prompts"},
    )
    name = "_".join([*(slug(word) for word in words if word), json_digest(experiment)[:6]])
    return folder / slug(record.method) / f"{name}.json"


def write_record(folder: Path, record: Record) -> Path:
    path = record_path(folder, record)
    fields = record.model_dump(mode="json")
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in fields.items()]
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")  # a line for each field diffs well
    return path


def read_record(path: Path) -> Record:
    with validating(path, "record", FORMAT):
        record = Record.model_validate_json(read_text(path))
    if flaw := first_flaw(record):
        raise CodbenchError(f"{path} is a damaged record: {flaw}.")
    return record


def record_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*.json") if not path.name.startswith("."))


def read_records(folder: Path) -> list[Record]:
    return [read_record(path) for path in record_files(folder)]


def read_record_files(*places: Path) -> dict[Path, Record]:
    """The records that `places` name: each is a record's file or a folder of them."""
    paths = [
        path for place in places for path in (record_files(place) if place.is_dir() else [place])
    ]
    return {path: read_record(path) for path in track(paths, "Reading records", len(paths))}


def read_chosen(*places: Path) -> list[Record]:
    """The records that a user names. A folder without any is a mistake."""
    for place in places:
        if place.is_dir() and not record_files(place):
            raise CodbenchError(f"There are no records in {place}.")
    records = read_record_files(*places)
    check_image_sets(records)
    return list(records.values())
