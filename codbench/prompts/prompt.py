"""The Prompt value: geometry in an image's own pixels, per object."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, Self, get_args

import numpy as np

from codbench.geometry import map_points

PromptType = Literal["point", "box", "scribble", "sketch"]
PROMPT_TYPES: tuple[PromptType, ...] = get_args(PromptType)
Strokes = tuple[np.ndarray, ...]  # each (N, 2) float, as x, y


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
            object.__setattr__(self, name, _points(getattr(self, name)))
        for name in ("scribble", "sketch", "background_scribble"):
            strokes = tuple(_points(stroke) for stroke in getattr(self, name) if len(stroke))
            object.__setattr__(self, name, strokes)
        if self.box is not None:
            object.__setattr__(self, "box", bounding_box(_points(self.box)))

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


def _points(values: object) -> np.ndarray:
    return np.asarray(values, dtype=float).reshape(-1, 2)
