"""The point, box, scribble and sketch encoders: the marks are drawn, and a ResNet reads them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from codbench.errors import CodbenchError
from codbench.geometry import scaling
from codbench.models.backbones.timm import TimmBackbone
from codbench.models.blocks.gated_residual import GatedResidual
from codbench.models.blocks.resize import resize_to
from codbench.models.contracts import Flow, Level, PromptEmbedding, PromptShape, Shapes
from codbench.models.parts import PromptEncoder
from codbench.prompts import ObjectPrompt, draw_marks, paint, signed_distance
from codbench.registry import PROMPT_ENCODERS

STRIDE = 16
LAST_STAGE = {1: 3, 2: 2, 4: 1}  # by `shrink`: the ResNet stage that ends at STRIDE
DISTANCE_UNIT = 1 / 16  # of the picture's side
HINT = "hint"  # the name under which the dense map of `hints` is passed on


class DrawnEncoder(PromptEncoder):
    """UniRef++'s value encoder: ResNet-18 on the image and the marks, merged with the backbone.

    It gives a dense map at stride 16 and, as its one token, that map's mean.

    Args:
        distance: beside the ink, draw the signed distance to the region that the marks suggest.
        shrink: 1, 2 or 4. The ResNet reads a picture this much smaller, with fewer stages.
        hints: another prompt encoder, such as SAM's own, that reads the same marks. Its tokens
            replace the mean, and its dense map and other maps are passed on.
    """

    def __init__(
        self,
        given: Shapes,
        width: int = 256,
        distance: bool = True,
        shrink: int = 1,
        pretrained: bool | str = True,
        hints: Any = None,
    ) -> None:
        super().__init__()
        if shrink not in LAST_STAGE:
            raise CodbenchError(f"{type(self).__name__}'s shrink is 1, 2 or 4, not {shrink}.")
        self.distance = distance
        self.input_size, self.side = given.input_size, given.input_size // shrink
        self.resnet = TimmBackbone(
            "resnet18.a1_in1k", pretrained=pretrained, out_indices=[LAST_STAGE[shrink]]
        )
        # Added to the ResNet's first convolution: the same as giving that one more channels.
        self.read_marks = nn.Conv2d(1 + distance, 64, 7, stride=2, padding=3, bias=False)
        nn.init.orthogonal_(self.read_marks.weight)

        gaps = [abs(np.log2(level.stride / STRIDE)) for level in given.levels]
        self.level = int(np.argmin(gaps)) if gaps else None
        from_backbone = 0 if self.level is None else given.levels[self.level].channels
        self.merge = GatedResidual(self.resnet.levels[0].channels + from_backbone, width)

        self.hints = PROMPT_ENCODERS.build(hints, given=given)
        shape = PromptShape(width, Level(width, STRIDE))
        if self.hints is not None:
            hinted = self.hints.gives.prompt
            shape = PromptShape(
                hinted.token_width, shape.dense, {**hinted.maps, HINT: hinted.dense}
            )
        self.gives = given.changed_by(self, prompt=shape)

    def forward(self, objects: Sequence[ObjectPrompt], flow: Flow) -> PromptEmbedding:
        drawings = torch.from_numpy(np.stack([self.draw(marks) for marks in objects]))
        drawings = drawings.to(flow.image.device, memory_format=torch.channels_last)
        image = F.avg_pool2d(flow.image, self.input_size // self.side)
        first, *layers = self.resnet.net.values()
        maps = first(self.resnet.normalise(image)) + self.read_marks(drawings)
        for layer in layers:
            maps = layer(maps)
        if self.level is not None:
            maps = torch.cat([maps, resize_to(flow.features[self.level], maps).to(maps)], 1)
        dense = self.merge(maps)
        if self.hints is None:
            return PromptEmbedding(dense.mean((2, 3))[:, None], dense)
        hinted = self.hints(objects, flow)
        return PromptEmbedding(hinted.tokens, dense, {**hinted.maps, HINT: hinted.dense})

    def draw(self, marks: ObjectPrompt) -> np.ndarray:
        """(planes, side, side) float32. Ink is 1 on the object's marks, -1 on background marks."""
        size = (self.side, self.side)
        marks = marks.transformed(scaling((self.input_size, self.input_size), size))
        ink = draw_marks(marks, size).astype(np.float32) - draw_marks(marks, size, background=True)
        planes = [ink / 255]
        if self.distance:
            planes.append(
                np.tanh(signed_distance(paint(marks, size)) / (DISTANCE_UNIT * self.side))
            )
        return np.stack(planes)


@PROMPT_ENCODERS.register_module()
class PointEncoder(DrawnEncoder):
    """Reads clicks, drawn as dots."""

    prompt_types = ("point",)


@PROMPT_ENCODERS.register_module()
class BoxEncoder(DrawnEncoder):
    """Reads a box, drawn as its outline."""

    prompt_types = ("box",)


@PROMPT_ENCODERS.register_module()
class ScribbleEncoder(DrawnEncoder):
    """Reads strokes inside the object."""

    prompt_types = ("scribble",)


@PROMPT_ENCODERS.register_module()
class SketchEncoder(DrawnEncoder):
    """Reads a rough outline of the object."""

    prompt_types = ("sketch",)
