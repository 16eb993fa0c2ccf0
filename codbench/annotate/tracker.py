"""How far each image is, and which one comes next."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Literal

from codbench.annotate.annotation import FINISHED, Annotation, read_annotation
from codbench.annotate.workspace import Workspace
from codbench.errors import CodbenchError
from codbench.io.atomic import write_text
from codbench.io.pairing import stem_of
from codbench.progress import track

Pass = Literal["label", "skipped", "review", "all"]
PASSES = {"label": ("new", "draft"), "skipped": ("skipped",), "review": FINISHED}


class Tracker:
    """Each image's stage: new, reviewed, or else its annotation's status.

    A cache, checked against each file's time and size, saves reading every annotation at the start.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.names = list(workspace.photos)
        self.stages = dict.fromkeys(self.names, "new")
        self._workspace = workspace
        self._cache = workspace.work_dir / ".stages-1.json"
        try:
            self._known: dict[str, list] = dict(json.loads(self._cache.read_bytes()))
        except (OSError, ValueError, TypeError):
            self._known = {}
        self._scan()

    def update(self, name: str, annotation: Annotation) -> None:
        self.stages[name] = "reviewed" if annotation.reviewer else annotation.status
        self._known[name] = [_version(self._workspace.file_of(name).stat()), self.stages[name]]

    def remember(self) -> None:
        write_text(self._cache, json.dumps(self._known), durable=False)

    def counts(self) -> dict[str, int]:
        return Counter(self.stages.values())

    def following(self, name: str | None, within: Pass) -> Iterator[str]:
        """The other images of a pass, from the one after `name` and round again to it."""
        place = self.names.index(name) if name in self.stages else -1
        for other in chain(self.names[place + 1 :], self.names[: max(place, 0)]):
            if within == "all" or self.stages[other] in PASSES[within]:
                yield other

    def find(self, text: str) -> str:
        """The image with this name, else with this number, else the first whose name holds it."""
        text = stem_of(text.strip())
        if text in self.stages:
            return text
        if text.isdecimal() and 1 <= int(text) <= len(self.names):
            return self.names[int(text) - 1]
        for name in self.names:
            if text.casefold() in name.casefold():
                return name
        raise CodbenchError(f"No image has {text!r} as its number or in its name.")

    def _scan(self) -> None:
        changed = []
        with os.scandir(self._workspace.annotations) as entries:
            for entry in entries:
                if (name := entry.name.removesuffix(".json")) in self.stages:
                    version, stage = self._known.get(name, ("", ""))
                    if version == _version(entry.stat()):
                        self.stages[name] = stage
                    else:
                        changed.append(name)
        for name in track(changed, "Reading annotations", len(changed)):
            try:
                self.update(name, read_annotation(self._workspace.file_of(name)))
            except CodbenchError:
                self.stages[name] = "draft"  # so the page comes to it, and says what is wrong
        if changed:
            self.remember()


def _version(state: os.stat_result) -> str:
    return f"{state.st_mtime_ns} {state.st_size}"
