"""The routes that the page calls. An image is named by its stem, never by a path."""

from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles

from codbench.annotate.annotation import Annotation, Answer, LabelledObject, Person, Work
from codbench.annotate.assistant import Assistant
from codbench.annotate.export import Format, export
from codbench.annotate.guards import Guard, refusal
from codbench.annotate.photos import describe_photo, upright_file
from codbench.annotate.tracker import Pass, Tracker
from codbench.annotate.workspace import Conflict, Workspace
from codbench.errors import CodbenchError
from codbench.io.digests import json_digest
from codbench.prompts import PROMPT_TYPES
from codbench.results.documents import Strict

PAGE = Path(__file__).with_name("page")
AHEAD = 2  # images that are encoded before they are opened


class Save(Strict):
    work: Work
    author: Person
    revision: int
    overwrite: bool = False


class Opened(Strict):
    """`problem` says why the image cannot be labelled."""

    name: str
    number: int
    neighbours: tuple[str, str]
    upcoming: list[str]
    counts: dict[str, int]
    size: tuple[int, int] | None = None
    annotation: Annotation | None = None
    problem: str | None = None


class Routes:
    def __init__(
        self, workspace: Workspace, tracker: Tracker, assistant: Assistant | None, author: str
    ) -> None:
        self.workspace, self.tracker = workspace, tracker
        self.assistant, self.author = assistant, author
        places = [str(each.resolve()) for each in (workspace.folder, workspace.work_dir)]
        self.key = json_digest([places, workspace.time_limit])[:16]

    async def require_key(self, key: str) -> None:
        """A tab may outlive its server, and the next one on this port may have another folder."""
        if key != self.key:
            raise CodbenchError("This page was opened for another folder or mode. Reload it.")

    def settings(self) -> dict[str, Any]:
        tools: list[str | None] = [self.workspace.blind]
        if self.assistant:
            taken = [kind for kind in PROMPT_TYPES if kind in self.assistant.predictor.prompt_types]
            tools = [*taken, "background", "brush", "eraser"]
        return {
            "key": self.key,
            "folder": self.workspace.folder.resolve().name,
            "author": self.author,
            "model": self.assistant and self.assistant.model.name,
            "tools": tools,
            "blind": self.workspace.blind is not None,
            "timeLimit": self.workspace.time_limit,
        }

    def following(self, within: Pass, name: str | None = None) -> dict[str, str | None]:
        return {"name": next(self.tracker.following(name, within), None)}

    def find(self, text: Annotated[str, Query(max_length=300)]) -> dict[str, str]:
        return {"name": self.tracker.find(text)}

    def open(self, name: str, within: Pass = "label") -> Opened:
        names = self.tracker.names
        if name not in self.tracker.stages:
            raise CodbenchError(f"There is no image {name} in this folder.")
        place, upcoming = (
            names.index(name),
            list(islice(self.tracker.following(name, within), AHEAD)),
        )
        found: dict[str, Any]
        try:
            photo = describe_photo(self.workspace.photo(name))
            found = dict(size=photo.size, annotation=self.workspace.read(name))
        except (CodbenchError, OSError) as error:
            found = dict(problem=str(error))
        if self.assistant:
            with suppress(CodbenchError, OSError):  # reported when that image is opened
                self.assistant.prepare([self.workspace.photo(each) for each in (name, *upcoming)])
        return Opened(
            name=name,
            number=place + 1,
            neighbours=(names[place - 1], names[(place + 1) % len(names)]),
            upcoming=upcoming,
            counts=self.tracker.counts(),
            **found,
        )

    def photo(self, name: str) -> Response:
        content, kind = upright_file(self.workspace.photo(name))
        return Response(content, media_type=f"image/{kind}")

    def answer(self, name: str, labelled: LabelledObject) -> Answer:
        if self.assistant is None:
            raise CodbenchError("Blind mode shows no mask.")
        return self.assistant.answer(self.workspace.photo(name), labelled.strokes)

    def save(self, name: str, save: Save) -> dict[str, Any]:
        saved = self.workspace.save(name, save.work, save.author, save.revision, save.overwrite)
        self.tracker.update(name, saved)
        return dict(revision=saved.revision, authors=saved.authors, counts=self.tracker.counts())

    def export(self, kind: Format) -> dict[str, str]:
        label = self.workspace.name if kind == "prompts" else kind
        name = f"{label}-{datetime.now():%Y%m%d-%H%M%S}{'.json' * (kind == 'prompts')}"
        out = self.workspace.work_dir.absolute() / "exports" / name
        return {"message": export(self.workspace, kind, out)}


def make_app(routes: Routes, token: str | None = None) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.get("/api/settings")(routes.settings)
    keyed = APIRouter(prefix="/api", dependencies=[Depends(routes.require_key)])
    for route in (routes.following, routes.find, routes.open, routes.photo):
        keyed.get(f"/{route.__name__}")(route)
    for action in (routes.answer, routes.save, routes.export):
        keyed.post(f"/{action.__name__}")(action)
    app.include_router(keyed)
    app.mount("/", StaticFiles(directory=PAGE, html=True))
    for kind in (CodbenchError, OSError, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Guard, token=token)
    return app


def _explain(_request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return refusal(422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}.")
    return refusal(409 if isinstance(error, Conflict) else 400, str(error))
