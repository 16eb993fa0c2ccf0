"""Duplicate images within and between splits, and the test images that leaked from training."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from codbench.data.audit_matching import same_photos
from codbench.data.check import survey
from codbench.errors import CodbenchError
from codbench.io.atomic import write_text
from codbench.io.digests import array_digest, file_digest, set_fingerprint
from codbench.io.images import read_mask
from codbench.io.layouts import Split
from codbench.io.text import read_text
from codbench.progress import track

MAX_IMAGES = 100_000
LEAKS_FORMAT = 1


@dataclass(frozen=True)
class Copy:
    """One occurrence of a photo. Equal digests mean equal files."""

    split: str
    stem: str
    digest: str


@dataclass(frozen=True)
class Audit:
    """Each of `groups` holds the copies of one photo."""

    splits: Sequence[Split]
    groups: list[list[Copy]]

    @property
    def training_and_test_splits(self) -> list[tuple[Split, Split]]:
        """A split is for training if its name says so."""
        training = [split for split in self.splits if "train" in split.name.lower()]
        return [(each, test) for each in training for test in self.splits if test not in training]

    def leaked(self, training: Split, test: Split) -> dict[str, str]:
        """For each test image that the training set holds, its stem there."""
        leaks: dict[str, str] = {}
        for group in self.groups:
            source = next((copy.stem for copy in group if copy.split == training.name), None)
            if source is not None:
                leaks |= {copy.stem: source for copy in group if copy.split == test.name}
        return dict(sorted(leaks.items()))

    def __str__(self) -> str:
        lines = [_described(group) for group in self.groups]
        if lines:
            lines.append("(= the same file; ~ re-encoded, resized, cropped or turned)\n")
        total = sum(map(len, self.splits))
        lines.append(f"{len(self.groups)} photos occur more than once among {total} images.")
        lines += [
            f"{test.name}: {len(self.leaked(training, test))} of {len(test)} images "
            f"are also in {training.name}."
            for training, test in self.training_and_test_splits
        ]
        return "\n".join(lines)

    def as_json(self) -> dict:
        return {
            "images": {split.name: len(split) for split in self.splits},
            "groups": [[vars(copy) for copy in group] for group in self.groups],
        }


def audit(root: Path) -> Audit:
    """Every split at or below `root`, against itself and the others."""
    findings = survey(root)
    for fault in (fault for finding in findings for fault in finding.faults):
        raise CodbenchError(fault)
    return audit_splits([finding.split for finding in findings if finding.split])


def audit_splits(splits: Sequence[Split]) -> Audit:
    images = [(split.name, pair) for split in splits for pair in split.pairs]
    if len(images) > MAX_IMAGES:
        raise CodbenchError(f"An audit takes up to {MAX_IMAGES:,} images, not {len(images):,}.")
    by_digest, files = defaultdict(list), {}
    for name, pair in track(images, "Hashing files", len(images)):
        digest = file_digest(pair.image)
        by_digest[digest].append(Copy(name, pair.name, digest))
        files[digest] = pair.image
    groups = list(by_digest.values())
    for first, *others in same_photos(list(files.values())):
        for other in others:
            groups[first] += groups[other]
            groups[other] = []
    return Audit(splits, [group for group in groups if len(group) > 1])


def write_leaks(path: Path, result: Audit) -> None:
    """Add the audit's leaks to the leaderboard's file, which keeps what it already lists."""
    if not result.training_and_test_splits:
        raise CodbenchError("To list leaks, the data folder needs a training set and a test set.")
    entries = _read_leaks(path)
    fingerprints: dict[str, str] = {}
    for training, test in result.training_and_test_splits:
        if training.name not in fingerprints:
            fingerprints[training.name] = _fingerprint(training)
        key = fingerprints[training.name], test.name
        entries[key] = {
            "training_set": training.name,
            "training_fingerprint": key[0],
            "test_set": test.name,
            "images": entries.get(key, {}).get("images", {}) | result.leaked(training, test),
        }
    content = {"format": LEAKS_FORMAT, "leaks": [entries[key] for key in sorted(entries)]}
    write_text(path, json.dumps(content, indent=1) + "\n")


def _read_leaks(path: Path) -> dict[tuple[str, str], dict]:
    if not path.exists():
        return {}
    try:
        content = json.loads(read_text(path))
        if content["format"] != LEAKS_FORMAT:
            raise ValueError("another format")
        return {(each["training_fingerprint"], each["test_set"]): each for each in content["leaks"]}
    except (ValueError, KeyError, TypeError) as error:
        raise CodbenchError(
            f"{path} is not a list of leaks in format {LEAKS_FORMAT}, so it is left as it is."
        ) from error


def _fingerprint(split: Split) -> str:
    pairs = track(split.pairs, f"Reading the masks of {split.name}", len(split))
    return set_fingerprint({pair.name: array_digest(read_mask(pair.mask)) for pair in pairs})


def _described(group: list[Copy]) -> str:
    files = defaultdict(list)
    for copy in group:
        files[copy.digest].append(f"{copy.split}/{copy.stem}")
    return " ~ ".join(" = ".join(names) for names in files.values())
