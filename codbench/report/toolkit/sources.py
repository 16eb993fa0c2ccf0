"""The toolkit's dataset and method JSON files, and the pictures that they point to."""

import glob
import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from codbench.errors import CodbenchError, some, suggest
from codbench.io.pairing import is_litter, stem_of
from codbench.io.text import read_lines, read_text
from codbench.metrics.matching import Match, match


class Part(NamedTuple):
    """What is scored as one set. Image datasets have the one sequence ""."""

    dataset: str
    method: str
    sequence: str


@dataclass(frozen=True)
class Place:
    """Files named prefix + stem + suffix. In a video's `path`, * is the sequence's folder."""

    path: str
    suffix: str
    prefix: str = ""

    @classmethod
    def read(cls, entry: Any, owner: str) -> "Place":
        fields = entry if isinstance(entry, dict) else {}
        path, suffix, prefix = fields.get("path"), fields.get("suffix"), fields.get("prefix") or ""
        if not (isinstance(path, str) and isinstance(suffix, str) and isinstance(prefix, str)):
            raise CodbenchError(f'{owner} needs a "path" and a "suffix", each in quotes.')
        return cls(str(Path(path).expanduser()), suffix, prefix)

    def __str__(self) -> str:
        return str(Path(self.path, f"{self.prefix}*{self.suffix}"))

    def stem(self, name: str) -> str | None:
        if is_litter(name) or not name.startswith(self.prefix):
            return None
        name = name.removeprefix(self.prefix)
        if not name.lower().endswith(self.suffix.lower()):
            return None
        return unicodedata.normalize("NFC", name[: len(name) - len(self.suffix)])

    def sequences(self, video: bool) -> dict[str, dict[str, Path]]:
        """sequence -> stem -> file, each in order, with numbers ordered by their value."""
        if not video:
            return {"": self._files(Path(self.path))}
        if self.path.count("*") != 1:
            raise CodbenchError(f"{self.path} needs one *, in place of the sequence's folder.")
        before, after = self.path.split("*")
        folders = glob.glob(f"{glob.escape(before)}*{glob.escape(after)}")  # noqa: PTH207
        named = {folder[len(before) : len(folder) - len(after)]: Path(folder) for folder in folders}
        return {
            name: self._files(folder)
            for name, folder in sorted(named.items())
            if folder.is_dir() and not is_litter(name)
        }

    def _files(self, folder: Path) -> dict[str, Path]:
        if not folder.is_dir():
            hint = " For videos, pass --data-type video." if "*" in self.path else ""
            raise CodbenchError(f"There is no folder {folder}.{hint}")
        files: dict[str, Path] = {}
        for file in sorted(folder.iterdir(), key=_natural_order):
            if (stem := self.stem(file.name)) and files.setdefault(stem, file) != file:
                raise CodbenchError(f"{files[stem]} and {file} have the same stem.")
        return files


@dataclass(frozen=True)
class Sources:
    """`frames` is the part of each video's masks that counts; None for images."""

    datasets: Mapping[str, Any]
    methods: Mapping[str, Any]
    frames: slice | None = None

    def pairs(self) -> Iterator[tuple[str, str]]:
        """Each (dataset, method) that has predictions."""
        for dataset in self.datasets:
            for method, by_dataset in self.methods.items():
                if by_dataset.get(dataset) is not None:
                    yield dataset, method

    def masks(self, dataset: str) -> tuple[Place, dict[str, Path]]:
        """Where a dataset's masks are, and those that count, by sequence/stem."""
        entry = self.datasets[dataset]
        place = Place.read(entry.get("mask"), f'The "mask" of {dataset}')
        files = self._files(place, self.frames or slice(None))
        if index := entry.get("index_file"):
            files = _indexed(files, place, Path(str(index)).expanduser())
        return place, files

    def matches(self, allow_missing: bool = False) -> dict[Part, Match]:
        pairs = list(self.pairs())
        if not pairs:
            raise CodbenchError(
                f"None of the methods ({some(self.methods)}) has predictions for any of the "
                f"datasets ({some(self.datasets)})."
            )
        masks = {dataset: self.masks(dataset) for dataset in dict(pairs)}
        parts: dict[Part, Match] = {}
        for dataset, method in pairs:
            whole = self.match(dataset, method, *masks[dataset], allow_missing)
            for name, files in whole.files.items():
                part = Part(dataset, method, name.rpartition("/")[0])
                parts.setdefault(part, Match({}, whole.unused, whole.missing)).files[name] = files
        return parts

    def match(
        self, dataset: str, method: str, place: Place, masks: dict[str, Path], allow_missing: bool
    ) -> Match:
        preds = Place.read(self.methods[method][dataset], f"{method} on {dataset}")
        return match(self._files(preds, slice(None)), masks, (preds, place), allow_missing)

    def _files(self, place: Place, frames: slice) -> dict[str, Path]:
        return {
            f"{sequence}/{stem}" if sequence else stem: file
            for sequence, files in place.sequences(video=self.frames is not None).items()
            for stem, file in list(files.items())[frames]
        }


def read_entries(paths: Sequence[Path]) -> dict[str, Any]:
    """The entries of JSON files by name. A later file replaces an entry of the same name."""
    entries: dict[str, Any] = {}
    for path in paths:
        try:
            content = json.loads(read_text(path))
        except (ValueError, RecursionError) as error:
            raise CodbenchError(f"{path} is not valid JSON: {error}.") from error
        if not isinstance(content, dict) or not all(isinstance(v, dict) for v in content.values()):
            raise CodbenchError(f'{path} must have the form {{"name": {{...}}, ...}}.')
        entries |= content
    return entries


def select(
    entries: Mapping[str, Any],
    kind: str,
    include: Sequence[str] | None,
    exclude: Sequence[str] | None = None,
) -> dict[str, Any]:
    """`include` also sets the order."""
    if include and exclude:
        raise CodbenchError(f"Give --include-{kind}s or --exclude-{kind}s, not both.")
    for name in include or exclude or ():
        if name not in entries:
            raise CodbenchError(f"There is no {kind} {name!r}. {suggest(name, entries)}")
    return {name: entries[name] for name in include or entries if name not in (exclude or ())}


def _indexed(files: dict[str, Path], place: Place, index: Path) -> dict[str, Path]:
    """The masks that an index file lists. A line may carry a folder, and any picture suffix."""
    known = {name: name for name in files} | {
        stem_of(f"{name.rpartition('/')[0]}/{file.name}".lstrip("/")): name
        for name, file in files.items()
    }
    depth = 1 + any("/" in name for name in files)
    listed = [stem_of("/".join(re.split(r"[/\\]", line)[-depth:])) for line in read_lines(index)]
    if not listed:
        raise CodbenchError(f"The index file {index} is empty.")
    if unknown := [line for line in listed if line not in known]:
        raise CodbenchError(f"{index} lists names with no mask in {place}: {some(unknown)}.")
    return {known[line]: files[known[line]] for line in listed}


def _natural_order(file: Path) -> list[str]:
    return [word.zfill(20) if word.isdigit() else word for word in re.split(r"(\d+)", file.name)]
