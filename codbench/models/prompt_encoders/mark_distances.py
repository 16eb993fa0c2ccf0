"""Every kind of mark, alone or mixed, as maps of the distance to it."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch

from codbench.geometry import Size, resize, scaling
from codbench.models.contracts import Flow, Level, PromptEmbedding, PromptShape, Shapes
from codbench.models.parts import PromptEncoder
from codbench.prompts import ObjectPrompt, PromptType, draw_marks, paint, signed_distance
from codbench.registry import PROMPT_ENCODERS

STRIDE = 4
CHANNELS = 13
MAPS = ("inside", "around", "background", "prior")
# Distances, as shares of the input's side.
NEAR = 0.02
FAR = 0.15


@PROMPT_ENCODERS.register_module()
class MarkDistances(PromptEncoder):
    """A dense map with channels of their own for sketch, box, inner marks and background marks.

    It has no weights. The further maps weight the pixels that the marks call `inside` the object,
    those just `around` it, and those under a `background` mark. `prior` is what an outline alone
    says of each pixel: from -1, outside it, to 1, inside a sketch.
    """

    prompt_types: tuple[PromptType, ...] = ("sketch", "box", "scribble", "point")

    def __init__(self, given: Shapes) -> None:
        super().__init__()
        side = 2 * (given.input_size // STRIDE)  # drawn twice as fine, for the sketch's precision
        self.size = (side, side)
        self.to_canvas = scaling((given.input_size, given.input_size), self.size)
        maps = dict.fromkeys(MAPS, Level(1, STRIDE))
        self.gives = given.changed_by(
            self, prompt=PromptShape(dense=Level(CHANNELS, STRIDE), maps=maps)
        )

    def forward(self, objects: Sequence[ObjectPrompt], flow: Flow) -> PromptEmbedding:
        drawn = np.stack([self._maps(each) for each in objects])
        maps = torch.from_numpy(drawn).to(flow.image.device)
        dense, named = maps[:, :CHANNELS], maps[:, CHANNELS:].split(1, dim=1)
        return PromptEmbedding(dense=dense, maps=dict(zip(MAPS, named, strict=True)))

    def _maps(self, marks: ObjectPrompt) -> list[np.ndarray]:
        fine = _draw(marks.transformed(self.to_canvas), self.size)
        return [resize(each, (self.size[0] // 2, self.size[1] // 2)) for each in fine]


def _draw(marks: ObjectPrompt, size: Size) -> np.ndarray:
    """(CHANNELS + len(MAPS), H, W) float32. The channels of an absent kind of mark are zero."""
    maps = np.zeros((CHANNELS + len(MAPS), *size[::-1]), np.float32)
    sketch, box, inner, outer, scribbled, inside, around, background, prior = np.split(
        maps, np.cumsum([4, 4, 2, 2, 1, 1, 1, 1])
    )
    if len(marks.point) or marks.scribble:
        inner[:] = _ink_maps(draw_marks(marks.only(["point", "scribble"]), size))
    if len(marks.background_point) or marks.background_scribble:
        outer[:] = _ink_maps(draw_marks(marks, size, background=True))
        background[:] = outer[0]
    if marks.sketch or marks.box is not None:
        outline = sketch if marks.sketch else box  # a sketch says all that its box would
        outline[:] = _outline_maps(paint(ObjectPrompt(box=marks.box, sketch=marks.sketch), size))
        depth = outline[1]
        inside[:], around[:] = np.maximum(depth, 0), (depth < 0) * (1 + depth)
        prior[:] = outline[0] if marks.sketch else np.minimum(outline[0], 0)
    else:
        scribbled[:] = bool(marks.scribble)
        inside[:], around[:] = inner[0], 1 - inner[1]
    return maps


def _outline_maps(region: np.ndarray) -> list[np.ndarray]:
    """The signed distance in three units (near, the region's own size, far), and the fill."""
    distance = torch.from_numpy(signed_distance(region))
    extent = np.sqrt(region.sum() + 1)
    units = (NEAR * len(region), extent / 4, FAR * len(region))
    return [*((distance / unit).tanh_().numpy() for unit in units), region]


def _ink_maps(ink: np.ndarray) -> list[np.ndarray]:
    """1 on the ink, and fading quickly and slowly."""
    distance = cv2.distanceTransform(255 - ink, cv2.DIST_L2, 3) / len(ink)
    return [np.maximum(1 - distance / (2 * unit), 0) ** 2 for unit in (NEAR, 2 * FAR)]
