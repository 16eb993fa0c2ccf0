"""What the engine asks of a model. The Segmentor is one; a cascade of Segmentors is another."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from mmengine.model import BaseModel
from torch import Tensor

from codbench.geometry import InputFrame, Size
from codbench.models.parts import (
    Loss,
    keep_frozen_in_eval,
    load_pretrained_parts,
)
from codbench.prompts import Prompt, PromptType

Precision = Literal["fp32", "bf16"]
Target = Callable[[np.ndarray], np.ndarray]  # a (H, W) bool mask to a (H, W) uint8 map


@dataclass(frozen=True)
class Encoded:
    """An image after the work that needs no prompt. `size` is the image's own."""

    size: Size
    state: Any


class Model(BaseModel):
    """Attributes:
    frame: how training samples are laid into the input.
    prompt_types: empty for a model that takes no prompt.
    targets: the maps besides the mask that the losses need, by name.
    summed_losses: the names of the losses that are sums over the batch.
    """

    frame: InputFrame
    prompt_types: tuple[PromptType, ...] = ()
    targets: Mapping[str, Target] = {}
    summed_losses: frozenset[str] = frozenset()
    precision: Precision = "fp32"

    def encode(self, image: np.ndarray) -> Encoded:
        """Do the once-per-image work on an RGB image, (H, W, 3) uint8."""
        raise NotImplementedError

    def answer(self, encoded: Encoded, prompt: Prompt | None, size: Size) -> np.ndarray:
        """The map, uint8 of `size`, for a prompt in the image's own pixels."""
        raise NotImplementedError

    def outputs(self, encoded: Encoded, prompt: Prompt | None) -> dict[str, np.ndarray]:
        """Every named logit map as probabilities, (H, W) float32."""
        raise NotImplementedError

    def forward(
        self,
        images: Tensor,
        targets: Mapping[str, Tensor],
        prompts: list[Prompt] | None = None,
        progress: float = 0.0,
    ) -> dict[str, Tensor]:
        """The losses by name, for images (B, 3, S, S) and targets (B, 1, S, S), all uint8."""
        raise NotImplementedError

    @property
    def loss_names(self) -> list[str]:
        return [name for name, module in self.named_modules() if isinstance(module, Loss)]

    def load_pretrained(self) -> None:
        load_pretrained_parts(self)

    def init_weights(self) -> None:
        """Nothing: MMEngine's version would re-initialise pretrained children."""

    def train(self, mode: bool = True) -> "Model":
        super().train(mode)
        keep_frozen_in_eval(self)
        return self

    @property
    def device(self) -> torch.device:
        return self.data_preprocessor.device

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, self.precision == "bf16")

    def val_step(self, data: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Predict each sample of the Runner's validation loop, as `codbench test` would."""
        return [
            {
                "name": sample["name"],
                "mask": sample["mask"],
                "prediction": self.answer(
                    self.encode(sample["image"]), sample["prompt"], sample["mask"].shape[::-1]
                ),
            }
            for sample in data
        ]
