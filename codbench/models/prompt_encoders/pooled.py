"""A reference vector for R2CNet, taken from the image itself."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional as F

from codbench.models.contracts import Flow, PromptEmbedding, PromptShape, Shapes
from codbench.models.parts import PromptEncoder
from codbench.prompts import ObjectPrompt, paint
from codbench.registry import PROMPT_ENCODERS


@PROMPT_ENCODERS.register_module()
class PooledEncoder(PromptEncoder):
    """One token: the mean of the coarsest level over the painted marks. It has no weights.

    The token says what the object looks like, and not where it is.
    """

    prompt_types = ("sketch", "scribble", "box", "point")

    def __init__(self, given: Shapes) -> None:
        super().__init__()
        (level,) = given.coarsest(1, self)
        self.gives = given.changed_by(self, prompt=PromptShape(token_width=level.channels))

    def forward(self, objects: Sequence[ObjectPrompt], flow: Flow) -> PromptEmbedding:
        level, side = flow.features[-1], flow.image.shape[-1]
        regions = torch.from_numpy(np.stack([paint(each, (side, side)) for each in objects]))
        height, width = level.shape[-2:]
        shares = F.adaptive_avg_pool2d(regions.to(level.device).float(), (height, width))
        shares = F.normalize(shares.flatten(1), p=1)
        return PromptEmbedding(tokens=shares[:, None] @ level.flatten(2).mT)
