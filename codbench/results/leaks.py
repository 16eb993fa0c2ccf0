"""Test images that also lie in a training set, as `codbench data audit` found them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from codbench.io.layouts import EXPECTED
from codbench.io.text import read_text
from codbench.results.documents import validating
from codbench.results.record import ImageSet, Record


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


def _holds(training_set: ImageSet | None, leak: Leak) -> bool:
    """Whether this is the audited training set, or another part of the same standard one.

    Holding images out for validation changes the fingerprint, and must not hide the leaks.
    """
    if training_set is None:
        return False
    return training_set.fingerprint == leak.training_fingerprint or (
        training_set.name == leak.training_set and training_set.name in EXPECTED
    )


def leaked_images(record: Record, leaks: Iterable[Leak]) -> set[str]:
    """The record's test images that its training set holds."""
    leaked = set(record.seen_in_training)
    for leak in leaks:
        if leak.test_set == record.test_set.name and _holds(record.training_set, leak):
            leaked.update(leak.images)
    return leaked.intersection(record.names) if leaked else leaked
