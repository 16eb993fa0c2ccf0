"""Fingerprints of files, masks and sets of them."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def array_digest(array: np.ndarray) -> str:
    """Depends on the shape and the values alone, not on how a file stored them."""
    content = np.packbits(array) if array.dtype == bool else np.ascontiguousarray(array)
    digest = hashlib.sha256(f"{array.dtype}{array.shape}".encode())
    digest.update(content.data)
    return digest.hexdigest()


def json_digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def set_fingerprint(digest_by_name: Mapping[str, str]) -> str:
    """One short digest for a set of named things, whatever their order."""
    return json_digest(dict(digest_by_name))[:16]
