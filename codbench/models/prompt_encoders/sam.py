"""The prompt encoder of SAM and SAM 2.1, taught all four types of prompt without training."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from codbench.geometry import Size, scaling
from codbench.models.blocks.sam_positions import FourierPositions
from codbench.models.contracts import (
    Flow,
    Level,
    PromptEmbedding,
    PromptShape,
    Shapes,
    check_input_size,
)
from codbench.models.parts import PromptEncoder
from codbench.models.sam_checkpoints import AMBIGUOUS, PRIOR, STRIDE, WIDTH, SamCheckpoint
from codbench.prompts import ObjectPrompt, draw_marks, paint, signed_distance
from codbench.prompts.curves import points_at
from codbench.prompts.prompt import Strokes, bounding_box, checked_type
from codbench.registry import PROMPT_ENCODERS

# What a token stands for. The first four are the rows of SAM's table.
BACKGROUND, OBJECT, TOP_LEFT, BOTTOM_RIGHT, NOT_A_POINT, PADDING = range(6)
Place = tuple[float, float, int]  # x, y and one of the above
MOST_CLICKS = 32  # on the object, and as many on the background

# Chosen on training images. Distances are in units of the square root of the sketch's area.
CLICKS_PER_STROKE = 4
MASK_SLOPE, MASK_LIMIT = 30, 3
PRIOR_LIMIT = 30
PRIOR_INSIDE = 0.4  # as a share of the prior outside: an outline tends to enclose too much


@PROMPT_ENCODERS.register_module()
class SamPromptEncoder(PromptEncoder):
    """Points and boxes are SAM's own prompts, and a scribble is a few points.

    A sketch becomes its box and, as the mask prompt, the signed distance to it.

    Args:
        prompt_types: the types that it accepts, alone or together on one object.
        prior: the logits to take off the mask per unit of distance outside the sketch; inside,
            fewer are added. Unless it is 0, the mask also keeps off background marks, which
            SAM alone may overrule.
        pretrained: True for the backbone's checkpoint (ViT-B's behind any other backbone).
    """

    def __init__(
        self,
        given: Shapes,
        prompt_types: Sequence[str] = ("sketch", "box", "scribble", "point"),
        prior: float = 0.0,
        pretrained: bool | str = True,
    ) -> None:
        from segment_anything.modeling import PromptEncoder as Embeddings

        super().__init__()
        check_input_size(self, given.input_size, STRIDE)
        self.checkpoint = SamCheckpoint.of(given, pretrained)
        self.prompt_types = tuple(map(checked_type, prompt_types))
        self.side, self.prior = given.input_size, prior
        cells = self.side // STRIDE
        self.net = Embeddings(WIDTH, (cells, cells), (self.side, self.side), mask_in_chans=16)
        self.net.pe_layer = FourierPositions()
        maps = {AMBIGUOUS: Level(1, self.side)} | ({PRIOR: Level(1, 2)} if prior else {})
        self.gives = given.changed_by(self, prompt=PromptShape(WIDTH, Level(WIDTH, STRIDE), maps))

    def load_pretrained(self) -> None:
        self.checkpoint.load({"prompt_encoder": self.net})

    def forward(self, objects: Sequence[ObjectPrompt], flow: Flow) -> PromptEmbedding:
        rows = [self._places(marks) for marks in objects]
        tokens = self._embed(rows)
        lone_clicks = [[role for *_, role in row] == [OBJECT, NOT_A_POINT] for row in rows]
        maps = {AMBIGUOUS: tokens.new_tensor(lone_clicks).view(-1, 1, 1, 1)}

        size = (self.side // 2, self.side // 2)
        halved = [marks.transformed(scaling((self.side, self.side), size)) for marks in objects]
        distances = np.stack([_relative_distance(marks, size) for marks in halved])[:, None]
        dense = self.net.no_mask_embed.weight.view(1, -1, 1, 1)
        if any(sketched := [bool(marks.sketch) for marks in objects]):
            masks = F.avg_pool2d(torch.from_numpy(distances).to(tokens.device), 2)
            masks = self.net.mask_downscaling((MASK_SLOPE * masks).clamp(-MASK_LIMIT, MASK_LIMIT))
            dense = masks.where(tokens.new_tensor(sketched).bool().view(-1, 1, 1, 1), dense)
        if self.prior:
            priors = self.prior * np.minimum(distances, PRIOR_INSIDE * distances)
            priors = priors.clip(-PRIOR_LIMIT, PRIOR_LIMIT)
            for prior, marks in zip(priors[:, 0], halved, strict=True):
                prior[draw_marks(marks, size, background=True) > 0] = -PRIOR_LIMIT
            maps[PRIOR] = torch.from_numpy(priors).to(tokens.device)
        cells = self.side // STRIDE
        return PromptEmbedding(tokens, dense.expand(len(objects), -1, cells, cells), maps)

    def _places(self, marks: ObjectPrompt) -> list[Place]:
        clicks = _clicks(marks.point, marks.scribble)
        others = _clicks(marks.background_point, marks.background_scribble)
        box = marks.box
        if box is None and marks.sketch:
            box = bounding_box(np.concatenate([*marks.sketch, clicks]))
        corners = np.zeros((0, 2)) if box is None else box.reshape(2, 2)
        roles = [OBJECT] * len(clicks) + [BACKGROUND] * len(others)
        roles += [TOP_LEFT, BOTTOM_RIGHT][: len(corners)]
        points = np.concatenate([clicks, others, corners]).clip(-0.5, self.side - 0.5)
        places = [(x, y, role) for (x, y), role in zip(points.tolist(), roles, strict=True)]
        if box is None or self.checkpoint.is_sam2:  # as each was trained
            places.append((0, 0, NOT_A_POINT))
        return places

    def _embed(self, rows: Sequence[Sequence[Place]]) -> Tensor:
        """(N, T, 256). Shorter rows end in zeros."""
        longest = max(map(len, rows))
        padded = [[*row, *[(0, 0, PADDING)] * (longest - len(row))] for row in rows]
        learnt = [each.weight for each in (*self.net.point_embeddings, self.net.not_a_point_embed)]
        table = torch.cat([*learnt, torch.zeros_like(learnt[0])])
        places = table.new_tensor(padded)
        roles = places[..., 2].long()
        positions = self.net.pe_layer((places[..., :2] + 0.5) / self.side)
        return table[roles] + positions * (roles < NOT_A_POINT)[..., None]


def _clicks(points: np.ndarray, strokes: Strokes) -> np.ndarray:
    """(K, 2): the points, and a few along each stroke."""
    shares = np.linspace(0, 1, CLICKS_PER_STROKE)
    clicks = np.concatenate([points, *(points_at(stroke, shares) for stroke in strokes)])
    return clicks[
        np.linspace(0, len(clicks) - 1, min(len(clicks), MOST_CLICKS)).round().astype(int)
    ]


def _relative_distance(marks: ObjectPrompt, size: Size) -> np.ndarray:
    """(H, W) float32, positive inside the sketch. Without a sketch it is 0."""
    if not marks.sketch:
        return np.zeros(size[::-1], np.float32)
    region = paint(marks, size)
    return signed_distance(region) / np.float32(max(int(np.count_nonzero(region)), 1) ** 0.5)
