"""A folder of photos, and the folder that holds their annotations."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from codbench.annotate.annotation import FINISHED, Annotation, Origin, Work, read_annotation
from codbench.annotate.masks import prompt_of
from codbench.annotate.photos import describe_photo, same_picture
from codbench.errors import CodbenchError, some
from codbench.io.atomic import PARTIAL_SUFFIX, write_text
from codbench.io.pairing import list_pictures, subfolders
from codbench.io.text import read_text
from codbench.prompts import PromptType
from codbench.results.documents import Strict, validating


class Conflict(CodbenchError):
    """The annotation on disk is not the one that the page started from."""


class _Kind(Strict):
    format: Literal[1]
    blind: PromptType | None


class Workspace:
    """Args:
    work_dir: by default a subfolder of `folder`, named after the mode.
    blind: the type of prompt that is collected with no mask shown; None for labelling.
    """

    def __init__(
        self,
        folder: Path,
        work_dir: Path | None = None,
        blind: PromptType | None = None,
        time_limit: float | None = None,
        origin: Origin = "human",
    ) -> None:
        self.folder, self.blind, self.time_limit, self.origin = folder, blind, time_limit, origin
        self.name = f"blind-{blind}" if blind else "labels"
        self.work_dir = work_dir or folder / f"codbench-{self.name}"
        self.annotations = self.work_dir / "annotations"
        self.photos = list_pictures(folder)
        self._saving = threading.Lock()
        self._check_photos()
        self._check_kind()

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Be the only process that writes here. The system lifts the claim if it is killed."""
        if not self._marker.exists():
            try:
                write_text(self._marker, _Kind(format=1, blind=self.blind).model_dump_json())
            except CodbenchError as error:
                raise CodbenchError(f"{error} Name another folder with --work-dir.") from error
        try:
            claim = FileLock(self.work_dir / ".lock", thread_local=False).acquire(timeout=0)
        except Timeout:
            raise CodbenchError(
                f"Another `codbench annotate` is using {self.work_dir}. Open its page, or stop it."
            ) from None
        with claim:
            self.annotations.mkdir(exist_ok=True)
            for leftover in self.annotations.glob(f".*{PARTIAL_SUFFIX}"):
                leftover.unlink()
            yield

    def photo(self, name: str) -> Path:
        if name not in self.photos:
            raise CodbenchError(f"There is no image {name} in this folder.")
        path = self.photos[name]
        if not path.resolve().is_relative_to(self.folder.resolve()):
            raise CodbenchError(f"{path} links to a file outside the folder. Copy the file here.")
        return path

    def file_of(self, name: str) -> Path:
        return self.annotations / f"{name}.json"

    def read(self, name: str) -> Annotation | None:
        photo, file = self.photo(name), self.file_of(name)
        if not file.exists():
            return None
        annotation = read_annotation(file)
        if not same_picture(annotation.image, describe_photo(photo)):
            raise CodbenchError(
                f"{photo} is no longer the picture that was labelled. Put the old one back, or "
                f"delete {file} to label it anew."
            )
        return annotation

    def save(
        self, name: str, work: Work, author: str, revision: int, overwrite: bool = False
    ) -> Annotation:
        """Store work that started from `revision`, which is 0 for a new annotation.

        If another save came between, the side that loses is kept in conflicts/.
        """
        with self._saving:
            stored = self.read(name)
            if stored and stored.work == work:  # sent again, since the reply was lost
                return stored
            is_stale = stored is not None and stored.revision != revision
            self._check_work(work, None if is_stale and not overwrite else stored)
            annotation = self._next_revision(name, work, author, stored)
            if stored and is_stale:
                loser = stored if overwrite else annotation
                stamp = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
                _write(self.work_dir / "conflicts" / name / f"{stamp}.json", loser)
                if not overwrite:
                    raise Conflict(f"{name} was changed in another tab or on another device.")
            _write(self.file_of(name), annotation)
            return annotation

    def _next_revision(
        self, name: str, work: Work, author: str, stored: Annotation | None
    ) -> Annotation:
        authors, origin, time_limit = [author], self.origin, self.time_limit
        if stored and _content(stored) == _content(work):  # a review makes no author
            authors, origin, time_limit = stored.authors, stored.origin, stored.time_limit
        elif stored:
            authors = list(dict.fromkeys([*stored.authors, author]))
            origin = origin if stored.origin == "human" else stored.origin
        return Annotation(
            **dict(work),
            format=1,
            image=describe_photo(self.photo(name)),
            revision=stored.revision + 1 if stored else 1,
            authors=authors,
            origin=origin,
            time_limit=time_limit,
            saved=datetime.now(UTC).replace(microsecond=0),
        )

    def _check_work(self, work: Work, stored: Annotation | None) -> None:
        if not self.blind:
            if work.status == "accepted" and not all(each.answer for each in work.objects):
                raise CodbenchError("An image cannot be accepted before its mask is made.")
            return
        tools = {stroke.tool for each in work.objects for stroke in each.strokes}
        if tools - {self.blind} or any(each.answer for each in work.objects):
            raise CodbenchError(f"Blind mode collects {self.blind} prompts and nothing else.")
        for labelled in work.objects:
            prompt_of(labelled.strokes)  # past a prompt's limits, it could not be exported
        if stored and stored.status in FINISHED and stored.objects != work.objects:
            raise CodbenchError("A blind prompt cannot change once it is finished.")

    @property
    def _marker(self) -> Path:
        return self.work_dir / "workspace.json"

    def _check_photos(self) -> None:
        if not self.photos:
            inside = [sub for sub in subfolders(self.folder) if sub != self.work_dir]
            hint = f" Name one of its subfolders: {some(inside)}." if inside else ""
            raise CodbenchError(f"{self.folder} holds no pictures.{hint}")
        for name in self.photos:
            try:
                name.encode()
            except UnicodeEncodeError:
                raise CodbenchError(f"The name {name!a} is not UTF-8. Rename the file.") from None

    def _check_kind(self) -> None:
        """Prompts that were drawn with a mask in sight must never pass as blind."""
        if self._marker.exists():
            with validating(self._marker, "workspace"):
                blind = _Kind.model_validate_json(read_text(self._marker)).blind
            if blind != self.blind:
                holds = f"blind {blind} prompts" if blind else "labels, not blind prompts"
                raise CodbenchError(f"{self.work_dir} holds {holds}. Name another --work-dir.")
        elif self.annotations.exists():
            raise CodbenchError(
                f"{self.annotations} was not made by codbench. Name another --work-dir."
            )


def _content(work: Work) -> object:
    return [each.strokes for each in work.objects], work.status == "no-object"


def _write(path: Path, annotation: Annotation) -> None:
    write_text(path, annotation.model_dump_json(exclude_none=True) + "\n")
