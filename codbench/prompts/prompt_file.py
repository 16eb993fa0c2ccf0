"""The JSON prompt file. docs/prompts.md describes it."""

import json
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from codbench.errors import CodbenchError, suggest
from codbench.geometry import Size
from codbench.io.atomic import write_text
from codbench.io.pairing import stem_of
from codbench.io.text import read_text
from codbench.prompts.derive import into_objects
from codbench.prompts.prompt import MAX_COORDINATE, MAX_OBJECTS, ObjectPrompt, Prompt
from codbench.prompts.prompt_set import ImagePrompt, Origin, PromptSet, marks_as_json

FORMAT = 1
MAX_BYTES = 256 * 2**20

Point = tuple[float, float]
Box = tuple[float, float, float, float]
Side = Annotated[int, Field(gt=0, le=MAX_COORDINATE)]
Seconds = Annotated[float, Field(ge=0)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class _Marks(_Strict):
    point: list[Point] = []
    scribble: list[list[Point]] = []
    sketch: list[list[Point]] = []
    background_point: list[Point] = []
    background_scribble: list[list[Point]] = []


class _Object(_Marks):
    box: Box | None = None


class _Image(_Marks):
    """Marks directly on the image are loose: reading sorts them into objects."""

    size: tuple[Side, Side]
    box: Annotated[list[Box], Field(max_length=MAX_OBJECTS)] | Box | None = None
    objects: list[_Object] = []
    seconds: Seconds | None = None
    seconds_to_first_stroke: Seconds | None = None


class _File(_Strict):
    format: int
    origin: Origin = "not stated"
    subset: bool = False
    note: str = ""
    images: dict[str, Any]  # checked one by one, so that memory holds one copy


def read_prompt_file(path: Path) -> PromptSet:
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise CodbenchError(f"{path} is larger than a prompt file's limit of {MAX_BYTES >> 20} MB.")
    text = read_text(path)
    where = ""
    try:
        content = json.loads(text, object_pairs_hook=_without_repeats)
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise CodbenchError(f'This codbench reads prompt files that say "format": {FORMAT}.')
        file = _File.model_validate(content)
        images = {}
        for stem, entry in _without_repeats(
            [(stem_of(name), entry) for name, entry in file.images.items()]
        ).items():
            where = f", image {stem}"
            images[stem] = _image_prompt(_Image.model_validate(entry))
            if file.origin != "simulated":
                _check_placement(images[stem].prompt, images[stem].size)
    except ValidationError as error:
        raise CodbenchError(f"{path}{where}: {_explain(error)}") from error
    except (ValueError, RecursionError) as error:
        raise CodbenchError(f"{path} is not JSON: {error}.") from error
    except CodbenchError as error:
        raise CodbenchError(f"{path}{where}: {error}") from error
    return PromptSet(path.stem, file.origin, images, file.subset)


def write_prompt_file(path: Path, prompts: PromptSet) -> None:
    """One image to a line, so that a change shows in a diff."""
    head = json.dumps({"format": FORMAT, "origin": prompts.origin, "subset": prompts.subset})
    lines = []
    for stem in prompts.names:
        image = prompts.images[stem]
        entry = {
            "size": image.size,
            "objects": [marks_as_json(each) for each in image.prompt.objects],
            "seconds": image.seconds,
            "seconds_to_first_stroke": image.seconds_to_first_stroke,
        }
        stated = {key: value for key, value in entry.items() if value is not None}
        # Reading takes one picture suffix off a name.
        name = stem if stem_of(stem) == stem else f"{stem}.png"
        lines.append(json.dumps({name: stated}, separators=(",", ":"))[1:-1])
    write_text(path, head[:-1] + ', "images": {\n' + ",\n".join(lines) + "\n}}\n")


def _image_prompt(image: _Image) -> ImagePrompt:
    loose = ObjectPrompt(**{name: getattr(image, name) for name in _Marks.model_fields})
    boxes = [image.box] if isinstance(image.box, tuple) else image.box or []
    if not image.objects:
        prompt = into_objects(loose, image.size, boxes)
    elif boxes or marks_as_json(loose):
        raise CodbenchError('It has marks both inside and outside "objects". Keep to one place.')
    else:
        prompt = Prompt(tuple(ObjectPrompt(**dict(each)) for each in image.objects))
    return ImagePrompt(prompt, image.size, image.seconds, image.seconds_to_first_stroke)


def _check_placement(prompt: Prompt, size: Size) -> None:
    """Catches coordinates in other units. A stroke may leave the image, but not wholly."""
    for marks in prompt.objects:
        box = () if marks.box is None else (marks.box.reshape(2, 2),)
        points = np.concatenate([marks.point, *marks.scribble, *marks.sketch, *box])
        if (points.max(axis=0) < -1).any() or (points.min(axis=0) > size).any():
            raise CodbenchError(f"An object lies outside the image's {size[0]}x{size[1]} pixels.")
        if ((points >= 0) & (points <= 1)).all() and (points % 1).any():
            raise CodbenchError("Its coordinates lie between 0 and 1. Give them in pixels.")


def _without_repeats(items: list[tuple[str, Any]]) -> dict[str, Any]:
    found = {}
    for key, value in items:
        if key in found:
            raise CodbenchError(f"{key!r} is given twice.")
        found[key] = value
    return found


def _explain(error: ValidationError) -> str:
    first = error.errors()[0]
    if first["type"] == "extra_forbidden":
        key = str(first["loc"][-1])
        known = {*_File.model_fields, *_Image.model_fields} - {key}
        return f"The key {key!r} has no meaning here. {suggest(key, known)}"
    place = ".".join(str(part) for part in first["loc"] if "[" not in str(part))
    return f"{place or 'the entry'}: {first['msg']}."
