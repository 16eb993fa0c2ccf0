"""Marks that follow from others: a sketch's box and centre, and the objects among loose marks."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from codbench.geometry import Size
from codbench.prompts.loops import find_loops
from codbench.prompts.prompt import ObjectPrompt, Prompt, PromptType, bounding_box


def as_type(prompt: Prompt, prompt_type: PromptType, size: Size) -> Prompt:
    """Only the marks of one type, with the background marks.

    An object that has a sketch but no box gets the sketch's bounding box within the image; one
    without a point gets that box's centre. An object that cannot give the type is left out.
    """
    objects = []
    for marks in prompt.objects:
        if prompt_type in ("box", "point") and prompt_type not in marks.types and marks.sketch:
            corners = bounding_box(np.concatenate(marks.sketch)).reshape(2, 2)
            corners = np.clip(corners, 0, np.subtract(size, 1))
            marks = replace(marks, box=corners, point=corners.mean(axis=0))
        objects.append(marks.only([prompt_type]))
    return Prompt(tuple(objects))


def into_objects(marks: ObjectPrompt, size: Size, boxes: Sequence[Sequence[float]] = ()) -> Prompt:
    """Sort the marks on a whole image into objects. Background marks apply to all of them.

    Each outermost loop of the sketch is an object, and takes the other marks nearest to it.
    Without a sketch, each mark is an object of its own.
    """
    loops = find_loops(marks.sketch, size)
    outer = [loop for loop in loops if loop.outermost is None]
    polygons = [loop.points.astype(np.float32) for loop in outer]
    objects: list[dict] = []
    for outline in outer:
        members = [loop for loop in loops if loop is outline or loop.outermost is outline]
        indices = sorted(index for loop in members for index in loop.strokes)
        objects.append({"sketch": [marks.sketch[index] for index in indices]})

    def owner(kind: str, points: np.ndarray) -> dict:
        place = points[len(points) // 2].tolist()
        depths = [cv2.pointPolygonTest(polygon, place, True) for polygon in polygons]
        nearest = objects[int(np.argmax(depths))] if depths else None
        if nearest is None or (kind == "box" and "box" in nearest):
            objects.append(nearest := {})
        return nearest

    for stroke in marks.scribble:
        owner("scribble", stroke).setdefault("scribble", []).append(stroke)
    for point in marks.point:
        owner("point", point[None]).setdefault("point", []).append(point)
    for box in boxes:
        owner("box", np.reshape(box, (1, 2, 2)).mean(axis=1))["box"] = box
    background = marks.only([])
    return Prompt(tuple(replace(background, **each) for each in objects))
