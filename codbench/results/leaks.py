"""Test images that also lie in a training set, as `codbench data audit` found them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from codbench.io.text import read_text
from codbench.results.documents import validating
from codbench.results.record import Record


class Leak(BaseModel):
    training_set: str
    training_fingerprint: str
    test_set: str
    images: dict[str, str]  # test stem -> training stem


class _LeakFile(BaseModel):
    format: Literal[1]
    leaks: list[Leak]


def read_leaks(path: Path) -> list[Leak]:
    if not path.exists():
        return []
    with validating(path, "list of leaks"):
        return _LeakFile.model_validate_json(read_text(path)).leaks


def leaked_images(record: Record, leaks: Iterable[Leak]) -> set[str]:
    """The record's test images that its training set holds."""
    trained_on = record.training_set and record.training_set.fingerprint
    leaked = set(record.seen_in_training)
    for leak in leaks:
        if (leak.training_fingerprint, leak.test_set) == (trained_on, record.test_set.name):
            leaked.update(leak.images)
    return leaked.intersection(record.names) if leaked else leaked
