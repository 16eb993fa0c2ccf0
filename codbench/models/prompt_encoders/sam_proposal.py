"""A prompt's maps, together with the mask that SAM proposes for it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch

from codbench.models.blocks.resize import fitted_to
from codbench.models.contracts import PREDICTION, Flow, Level, PromptEmbedding, Shapes
from codbench.models.heads.sam import SamHead
from codbench.models.parts import PromptEncoder
from codbench.models.prompt_encoders.sam import SamPromptEncoder
from codbench.prompts import ObjectPrompt
from codbench.registry import PROMPT_ENCODERS

SCALES = (2.0, 8.0)  # in logits: where SAM puts the edge, and how sure it is further off


@PROMPT_ENCODERS.register_module()
class SamProposal(PromptEncoder):
    """What `encoder` gives, with the answer of SAM's frozen decoder to the same marks.

    That answer joins the dense map, and is the further map `proposal`, from -1 to 1.

    Args:
        prior: as for SamPromptEncoder.
    """

    def __init__(self, given: Shapes, encoder: Any = "MarkDistances", prior: float = 50.0) -> None:
        super().__init__()
        self.encoder = PROMPT_ENCODERS.build(encoder, given=given)
        self.prompt_types = self.encoder.prompt_types
        self.sam_encoder = SamPromptEncoder(given, self.prompt_types, prior).requires_grad_(False)
        self.sam_head = SamHead(self.sam_encoder.gives).requires_grad_(False)
        own = self.encoder.gives.prompt
        if own.dense is None:
            raise self.encoder.gives.refuse_prompt(self, "a dense prompt map")
        dense = replace(own.dense, channels=own.dense.channels + len(SCALES))
        maps = {**own.maps, "proposal": Level(1, 2 if prior else 4)}
        self.gives = given.changed_by(self, prompt=replace(own, dense=dense, maps=maps))

    def forward(self, objects: Sequence[ObjectPrompt], flow: Flow) -> PromptEmbedding:
        with torch.no_grad():
            logits = self.sam_head(flow.changed(prompt=self.sam_encoder(objects, flow)))[PREDICTION]
        own = self.encoder(objects, flow)
        small = fitted_to(logits, own.dense)
        dense = torch.cat([own.dense, *((small / scale).tanh() for scale in SCALES)], 1)
        maps = {**own.maps, "proposal": (logits / SCALES[0]).tanh()}
        return replace(own, dense=dense, maps=maps)
