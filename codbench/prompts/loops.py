"""What a sketch means: its strokes joined into closed loops, and which of those are holes."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from codbench.geometry import Size
from codbench.prompts.curves import closed, length, points_at
from codbench.prompts.prompt import bounding_box

NEARLY_CLOSED = 0.25  # the gap between a stroke's ends, as a share of its length
STRAIGHT = 0.7  # a chain with a wider gap than this closes only if it has nothing left to join
TOUCHING = 0.03  # of an outline's extent
BORDER_MARGIN = 0.02  # of the image's sides


@dataclass
class Loop:
    """`strokes` indexes the sketch. `outermost` is the loop around this one that no other holds."""

    points: np.ndarray
    strokes: list[int]
    is_hole: bool = False
    outermost: "Loop | None" = None


def find_loops(strokes: Sequence[np.ndarray], size: Size) -> list[Loop]:
    """A sketch's loops, each after those that hold it."""
    lengths = [length(stroke) for stroke in strokes]
    loops, open_ones = [], []
    for index, stroke in enumerate(strokes):
        if np.hypot(*(stroke[0] - stroke[-1])) <= NEARLY_CLOSED * lengths[index]:
            loops.append(Loop(stroke, [index]))
        else:
            open_ones.append(index)
    limbs = []
    outline = max(loops, key=lambda loop: lengths[loop.strokes[0]], default=None)
    if outline and 2 * lengths[outline.strokes[0]] > sum(lengths[i] for i in open_ones):
        # Legs and feelers added to a closed outline do not enclose what lies between them.
        limbs = [index for index in open_ones if _starts_on(strokes[index], outline.points)]
        open_ones = [index for index in open_ones if index not in limbs]
    for chain in _chains([strokes[i] for i in open_ones], [lengths[i] for i in open_ones]):
        pieces = [strokes[open_ones[end // 2]][:: -1 if end % 2 else 1] for end in chain]
        loops.append(Loop(_joined(pieces, size), [open_ones[end // 2] for end in chain]))
    loops = _nested(loops) if len(loops) > 1 else loops
    body = outline and (outline.outermost or outline)
    return loops + [Loop(strokes[index], [index], outermost=body) for index in limbs]


def _starts_on(stroke: np.ndarray, outline: np.ndarray) -> bool:
    polygon, reach = outline.astype(np.float32), TOUCHING * np.ptp(outline, axis=0).max()
    first, last = (cv2.pointPolygonTest(polygon, stroke[end].tolist(), True) for end in (0, -1))
    return min(first, last) <= reach and max(first, last) >= -reach


def _chains(strokes: list[np.ndarray], lengths: list[float]) -> list[list[int]]:
    """Join the nearest free ends until none is left. Stroke i has the ends 2i and 2i + 1.

    Each chain lists the ends by which its strokes are entered.
    """
    if len(strokes) < 2:
        return [[0]] * len(strokes)
    ends = np.array([complex(*stroke[side]) for stroke in strokes for side in (0, -1)])
    firsts, seconds = np.triu_indices(len(ends), 1)
    gaps = np.abs(ends[firsts] - ends[seconds])
    order = gaps.argsort(kind="stable")
    far_end = {end: end ^ 1 for end in range(len(ends))}  # of the chain, for each free end
    chain_length = {end: lengths[end // 2] for end in far_end}
    partner: dict[int, int] = {}
    for a, b, gap in zip(*(each[order].tolist() for each in (firsts, seconds, gaps)), strict=True):
        if a in partner or b in partner or (far_end[a] == b and gap > STRAIGHT * chain_length[a]):
            continue
        partner[a], partner[b] = b, a
        far_a, far_b = far_end.pop(a), far_end.pop(b)
        if far_a != b:
            far_end[far_a], far_end[far_b] = far_b, far_a
            chain_length[far_a] = chain_length[far_b] = chain_length[a] + gap + chain_length[b]
        if len(far_end) <= 2:
            break
    partner |= far_end
    chains = []
    while partner:
        chain = [min(partner)]
        while (following := partner.pop(chain[-1] ^ 1)) != chain[0]:
            chain.append(following)
        for end in chain:
            del partner[end]
        chains.append(chain)
    return chains


def _joined(pieces: list[np.ndarray], size: Size) -> np.ndarray:
    parts = []
    for piece, following in zip(pieces, pieces[1:] + pieces[:1], strict=True):
        parts += [piece, *_corners_between(piece[-1], following[0], size)]
    return np.concatenate(parts)


def _corners_between(start: np.ndarray, end: np.ndarray, size: Size) -> list[np.ndarray]:
    """The image's corners on the shorter way round, if both points lie at its border.

    People leave out the part of an outline that the frame cuts off.
    """
    width, height = size
    places = []
    for x, y in (start.tolist(), end.tolist()):
        insets = [y / height, 1 - (x + 1) / width, 1 - (y + 1) / height, x / width]
        if min(insets) > BORDER_MARGIN:
            return []
        x, y = min(max(x, 0), width), min(max(y, 0), height)
        clockwise = [x, width + y, 2 * width + height - x, 2 * (width + height) - y]
        places.append(clockwise[insets.index(min(insets))])
    perimeter = 2 * (width + height)
    way = 1 if (places[1] - places[0]) % perimeter <= perimeter / 2 else -1
    corner_places = np.array([0, width, width + height, 2 * width + height])
    corners = np.array([[-1, -1], [width, -1], [width, height], [-1, height]], float)
    reached = way * (corner_places - places[0]) % perimeter
    passed = np.flatnonzero(reached < way * (places[1] - places[0]) % perimeter)
    return [corners[passed[reached[passed].argsort()]]]


def _nested(loops: list[Loop]) -> list[Loop]:
    polygons = [loop.points.astype(np.float32) for loop in loops]
    areas = np.array([cv2.contourArea(polygon) for polygon in polygons])
    boxes = np.array([bounding_box(polygon) for polygon in polygons])
    order = np.argsort(-areas, kind="stable")
    for index in order:
        loop, centre = loops[index], (boxes[index, :2] + boxes[index, 2:]) / 2
        around = ((boxes[:, :2] <= centre) & (centre <= boxes[:, 2:])).all(1)
        around &= areas > areas[index]
        for other in order[around[order]][::-1]:
            # A line drawn over again strays outside; a small hole may touch the rim.
            needed = 0.8 if areas[index] < areas[other] / 2 else 1
            if _share_inside(loop.points, polygons[other]) >= needed:
                loop.is_hole = not loops[other].is_hole
                loop.outermost = loops[other].outermost or loops[other]
                break
    return [loops[index] for index in order]


def _share_inside(points: np.ndarray, polygon: np.ndarray) -> float:
    samples = points_at(closed(points), np.arange(16) / 16).tolist()
    return sum(cv2.pointPolygonTest(polygon, each, False) >= 0 for each in samples) / len(samples)
