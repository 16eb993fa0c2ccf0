"""The Prompt value: geometry in an image's own pixels, per object."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self, get_args

import numpy as np

from codbench.errors import CodbenchError, suggest
from codbench.geometry import map_points

PromptType = Literal["point", "box", "scribble", "sketch"]
PROMPT_TYPES: tuple[PromptType, ...] = get_args(PromptType)
Strokes = tuple[np.ndarray, ...]  # each (N, 2) float, as x, y

MAX_OBJECTS = 256  # per image
MAX_STROKES = 500  # per object and kind of mark, as is MAX_POINTS
MAX_POINTS = 200_000
MAX_COORDINATE = 1_000_000


def _no_points() -> np.ndarray:
    return np.zeros((0, 2))


@dataclass(frozen=True, eq=False)
class ObjectPrompt:
    """The marks on one object. Lists are accepted wherever arrays are stored.

    Attributes:
        point: (N, 2) clicks on the object.
        box: (4,) as left, top, right, bottom.
        scribble: strokes inside the object.
        sketch: strokes around it; one inside another outlines a hole.
        background_point, background_scribble: marks on what is not the object.
    """

    point: np.ndarray = field(default_factory=_no_points)
    box: np.ndarray | None = None
    scribble: Strokes = ()
    sketch: Strokes = ()
    background_point: np.ndarray = field(default_factory=_no_points)
    background_scribble: Strokes = ()

    def __post_init__(self) -> None:
        for name in ("point", "background_point"):
            object.__setattr__(self, name, _points(getattr(self, name), name))
        for name in ("scribble", "sketch", "background_scribble"):
            object.__setattr__(self, name, _strokes(getattr(self, name), name))
        if self.box is not None:
            corners = _points(self.box, "box")
            if len(corners) != 2:
                raise CodbenchError("A box is four numbers: left, top, right, bottom.")
            object.__setattr__(self, "box", bounding_box(corners))

    @property
    def types(self) -> tuple[PromptType, ...]:
        """The types of mark that say where the object is."""
        return tuple(
            kind
            for kind in PROMPT_TYPES
            if (marks := getattr(self, kind)) is not None and len(marks)
        )

    def only(self, types: Iterable[str]) -> Self:
        """Without the object marks of other types. Background marks stay."""
        blank = ObjectPrompt()
        return replace(self, **{kind: getattr(blank, kind) for kind in {*PROMPT_TYPES} - {*types}})

    def transformed(self, matrix: np.ndarray) -> "ObjectPrompt":
        """Under a (3, 3) affine map. A turned box becomes the upright box around it."""
        box = None
        if self.box is not None:
            box = bounding_box(map_points(matrix, self.box[[[0, 1], [2, 1], [0, 3], [2, 3]]]))
        return ObjectPrompt(
            map_points(matrix, self.point),
            box,
            tuple(map_points(matrix, stroke) for stroke in self.scribble),
            tuple(map_points(matrix, stroke) for stroke in self.sketch),
            map_points(matrix, self.background_point),
            tuple(map_points(matrix, stroke) for stroke in self.background_scribble),
        )


@dataclass(frozen=True, eq=False)
class Prompt:
    """The marks on one image. With no objects, it asks for an empty mask."""

    objects: tuple[ObjectPrompt, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "objects", tuple(each for each in self.objects if each.types))
        _check_count(len(self.objects), MAX_OBJECTS, "prompt", "objects")

    @classmethod
    def of(cls, **marks: object) -> "Prompt":
        """A prompt for one object: `Prompt.of(box=[10, 20, 90, 70])`."""
        return cls((ObjectPrompt(**marks),))  # type: ignore[arg-type]

    @property
    def types(self) -> tuple[PromptType, ...]:
        return tuple(kind for kind in PROMPT_TYPES if any(kind in o.types for o in self.objects))

    def only(self, types: Iterable[str]) -> "Prompt":
        kept = tuple(types)
        return Prompt(tuple(each.only(kept) for each in self.objects))

    def transformed(self, matrix: np.ndarray) -> "Prompt":
        return Prompt(tuple(each.transformed(matrix) for each in self.objects))


def bounding_box(points: np.ndarray) -> np.ndarray:
    """(N, 2) points to left, top, right, bottom."""
    return np.concatenate([points.min(axis=0), points.max(axis=0)])


def checked_type(name: str) -> PromptType:
    if name not in PROMPT_TYPES:
        raise CodbenchError(f"There is no prompt type {name!r}. {suggest(name, PROMPT_TYPES)}")
    return name


def _points(values: object, name: str) -> np.ndarray:
    try:
        given = np.asarray(values, dtype=float)
        if given.size and given.ndim > 1 and given.shape[-1] != 2 and name != "box":
            raise ValueError("not pairs")
        points = given.reshape(-1, 2)
    except (TypeError, ValueError) as error:
        raise CodbenchError(f"A {name} must be made of [x, y] pairs of numbers.") from error
    _check_count(len(points), MAX_POINTS, name, "points")
    if len(points) and not np.abs(points).max() <= MAX_COORDINATE:  # NaN fails this too
        raise CodbenchError(
            f"A {name}'s coordinates must be finite, and within {MAX_COORDINATE:,} pixels of 0."
        )
    return points


def _strokes(values: Sequence[Sequence], name: str) -> Strokes:
    _check_count(len(values), MAX_STROKES, name, "strokes")
    if any(np.isscalar(each) or (len(each) and np.isscalar(each[0])) for each in values):
        raise CodbenchError(f"A {name} is a list of strokes, each a list of [x, y] pairs.")
    strokes = tuple(_points(stroke, name) for stroke in values if len(stroke))
    _check_count(sum(map(len, strokes)), MAX_POINTS, name, "points")
    return strokes


def _check_count(count: int, limit: int, whole: str, parts: str) -> None:
    if count > limit:
        raise CodbenchError(f"A {whole} has {count:,} {parts}; the limit is {limit:,}.")
