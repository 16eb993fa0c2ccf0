"""One object's mask, (H, W) bool, in the terms of COCO and of labelme."""

import base64
from collections.abc import Iterator

import cv2
import numpy as np

from codbench.io.images import encode_png


def coco_object(mask: np.ndarray) -> dict:
    columns = cv2.transpose(mask.view(np.uint8)).ravel()
    changes = np.flatnonzero(columns[1:] != columns[:-1]) + 1
    runs = [0] * int(columns[0]) + np.diff(changes, prepend=0, append=mask.size).tolist()
    return {
        "segmentation": {"size": mask.shape, "counts": _compressed(runs)},
        "area": sum(runs[1::2]),
        "bbox": cv2.boundingRect(mask.view(np.uint8)),
        "iscrowd": 0,
    }


def _compressed(runs: list[int]) -> str:
    """COCO's text for run lengths: each less the last run of its kind, five bits to a character."""
    characters = []
    for index, run in enumerate(runs):
        value, more = run - (runs[index - 2] if index > 2 else 0), True
        while more:
            value, bits = divmod(value, 32)
            more = value != (-1 if bits & 16 else 0)
            characters.append(chr(48 + bits + 32 * more))
    return "".join(characters)


def labelme_shapes(mask: np.ndarray) -> Iterator[dict]:
    """A shape for each connected part: a polygon, or a `mask` shape where none can show it."""
    count, parts, boxes, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    for index in range(1, count):
        x, y, width, height = boxes[index, :4].tolist()
        part = parts[y : y + height, x : x + width] == index
        rings, _ = cv2.findContours(
            part.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=(x, y)
        )
        if len(rings) == 1 and len(rings[0]) > 2:
            yield {"shape_type": "polygon", "points": rings[0][:, 0].tolist(), "mask": None}
        else:
            yield {
                "shape_type": "mask",
                "points": [[x, y], [x + width - 1, y + height - 1]],
                "mask": base64.b64encode(encode_png(part)).decode(),
            }
