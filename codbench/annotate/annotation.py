"""The annotation file: all that is known about one image. docs/annotating.md describes it."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from codbench.io.text import read_text
from codbench.prompts.prompt import MAX_COORDINATE, MAX_OBJECTS, MAX_POINTS
from codbench.results.documents import Strict, validating

Status = Literal["draft", "accepted", "no-object", "skipped"]
Origin = Literal["human", "model-labelled"]
Tool = Literal["sketch", "box", "point", "scribble", "background", "brush", "eraser"]
FINISHED = ("accepted", "no-object")
BRUSHES = ("brush", "eraser")
MAX_BRUSH = 30_000  # pixels wide
MAX_STROKES = 20_000  # on one object, with the brush's
MAX_NAME = 100

Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Points = Annotated[list[tuple[Coordinate, Coordinate]], Field(min_length=1, max_length=MAX_POINTS)]
Seconds = Annotated[float, Field(ge=0)]
Person = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME)]


class Stroke(Strict):
    """One movement from pen-down to pen-up, in the pixels of the upright image."""

    tool: Tool
    points: Points
    width: Annotated[float, Field(gt=0, le=MAX_BRUSH)] | None = None

    @model_validator(mode="after")
    def _fits_its_tool(self) -> Self:
        if (self.tool in BRUSHES) != (self.width is not None):
            raise ValueError("the brush and the eraser have a width, and no other tool has")
        if self.tool == "box" and len(self.points) != 2:
            raise ValueError("a box is two corners")
        return self


class ModelUsed(Strict):
    name: str
    digest: str


class Answer(Strict):
    """A model's mask for one object, as closed lines. Those around holes run the other way."""

    outline: list[Points]
    model: ModelUsed | None = None


class LabelledObject(Strict):
    """`answer` is None until the model has seen the strokes, and always in blind mode."""

    strokes: Annotated[list[Stroke], Field(min_length=1, max_length=MAX_STROKES)]
    answer: Answer | None = None


class Work(Strict):
    """The part of an annotation that the page changes."""

    status: Status = "draft"
    objects: list[LabelledObject] = Field([], max_length=MAX_OBJECTS)
    reviewer: Person | None = None
    seconds: Seconds = 0
    seconds_to_first_stroke: Seconds | None = None

    @model_validator(mode="after")
    def _fits_its_status(self) -> Self:
        if self.status == "accepted" and not self.objects:
            raise ValueError("an accepted image needs an object")
        if self.status == "no-object" and self.objects:
            raise ValueError('an image with "no object" cannot have marks')
        if self.reviewer and self.status not in FINISHED:
            raise ValueError("only a finished image can be approved")
        return self


class Photo(Strict):
    """`thumbnail` tells whether a file still shows the picture that was labelled."""

    file: str
    size: tuple[int, int]
    thumbnail: Annotated[str, StringConstraints(pattern="^([0-9a-f]{2}){256}$")]


class Annotation(Work):
    format: Literal[1]
    image: Photo
    revision: int
    authors: list[Person]
    origin: Origin
    time_limit: Seconds | None = None
    saved: datetime

    @property
    def work(self) -> Work:
        return Work.model_construct(**{name: getattr(self, name) for name in Work.model_fields})

    @property
    def models(self) -> list[ModelUsed]:
        answers = (each.answer for each in self.objects)
        return list(dict.fromkeys(each.model for each in answers if each and each.model))


def read_annotation(path: Path) -> Annotation:
    with validating(path, "annotation"):
        return Annotation.model_validate_json(read_text(path))
