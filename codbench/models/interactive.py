"""A Segmentor that trains on what people do in a labelling tool."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor

from codbench.errors import CodbenchError
from codbench.models.blocks.resize import resize_to
from codbench.models.contracts import PREDICTION
from codbench.models.segmentor import Segmentor
from codbench.prompts import ObjectPrompt, Prompt, simulate
from codbench.registry import MODELS, checked_arguments

STEADY_HAND = {"name": "hand", "roughness": (0.0, 0.5)}
SMALLEST_FAULT = 0.008  # its depth, as a share of the input's side: nobody clicks on less


@MODELS.register_module()
class InteractiveSegmentor(Segmentor):
    """Predicts as a Segmentor does. In training, it varies and corrects the prompts that it gets.

    Args:
        polygons: the share of points and scribbles that give way to a sketch of straight lines.
        corrections: the share of batches that are predicted first, and get clicks on their faults.
    """

    def __init__(self, polygons: float = 0.4, corrections: float = 0.25, **segmentor: Any) -> None:
        super().__init__(**checked_arguments(type(self).__name__, Segmentor, segmentor, {}))
        if not {"point", "sketch"} <= {*self.prompt_types}:
            raise CodbenchError("InteractiveSegmentor needs a prompt encoder for mixed marks.")
        self.polygons = polygons
        self.corrections = corrections

    def forward(
        self,
        images: Tensor,
        targets: Mapping[str, Tensor],
        prompts: list[Prompt] | None = None,
        progress: float = 0.0,
    ) -> dict[str, Tensor]:
        if self.training and prompts:
            rng = np.random.default_rng(int(torch.randint(2**62, ())))  # resumes with torch's state
            masks = (targets["mask"][:, 0] > 127).cpu().numpy()
            prompts = [self._varied(*each, rng) for each in zip(prompts, masks, strict=True)]
            if rng.random() < self.corrections and all(each.objects for each in prompts):
                guesses = self._guesses(images, prompts)
                prompts = [
                    corrected(*each, rng) for each in zip(prompts, guesses, masks, strict=True)
                ]
        return super().forward(images, targets, prompts, progress)

    def _varied(self, prompt: Prompt, mask: np.ndarray, rng: np.random.Generator) -> Prompt:
        has_outline = {"sketch", "box"} & {*prompt.types}
        if has_outline or rng.random() >= self.polygons or not mask.any():
            return prompt
        return polygon_sketch(mask, rng)

    @torch.no_grad()
    def _guesses(self, images: Tensor, prompts: list[Prompt]) -> np.ndarray:
        logits = self.decode(self.embed(images), [each.objects for each in prompts])[PREDICTION]
        return (resize_to(logits, images)[:, 0] > 0).cpu().numpy()


def polygon_sketch(mask: np.ndarray, rng: np.random.Generator) -> Prompt:
    """Outlines clicked corner by corner. Each corner misses a little, and so does the whole."""
    objects = []
    for marks in simulate(mask, "sketch", STEADY_HAND, rng).objects:
        outlines = [stroke.astype(np.float32) for stroke in marks.sketch]
        slack = rng.uniform(0.005, 0.03) * np.sqrt(max(map(cv2.contourArea, outlines)))
        shift = rng.normal(0, slack / 2, 2)
        corners = [cv2.approxPolyDP(each, slack / 2, True)[:, 0] for each in outlines]
        missed = [each + shift + rng.normal(0, slack / 2, each.shape) for each in corners]
        objects.append(ObjectPrompt(sketch=tuple(np.vstack([each, each[:1]]) for each in missed)))
    return Prompt(tuple(objects))


def corrected(
    prompt: Prompt, guess: np.ndarray, mask: np.ndarray, rng: np.random.Generator
) -> Prompt:
    """With background clicks on what `guess` added to the mask, and clicks on what it missed."""
    added, missed = _clicks(guess & ~mask, rng), _clicks(mask & ~guess, rng)
    if not len(added):  # people also mark background that was never in doubt
        added = _clicks(~mask, rng, depth_share=0)
    objects = [
        replace(each, background_point=np.vstack([each.background_point, added]))
        for each in prompt.objects
    ]
    for click in missed:
        nearest = int(np.argmin([_distance(each, click) for each in objects]))
        objects[nearest] = replace(
            objects[nearest], point=np.vstack([objects[nearest].point, click])
        )
    return Prompt(tuple(objects))


def _clicks(region: np.ndarray, rng: np.random.Generator, depth_share: float = 0.5) -> np.ndarray:
    """(N, 2): up to three pixels well inside the region."""
    depth = cv2.distanceTransform(region.view(np.uint8), cv2.DIST_L2, 3)
    deep = np.flatnonzero(depth > max(depth_share * depth.max(), SMALLEST_FAULT * len(region)))
    chosen = rng.choice(deep, min(len(deep), rng.choice([0, 1, 1, 1, 2, 3])))
    return np.stack(np.unravel_index(chosen, region.shape)[::-1], axis=1)


def _distance(marks: ObjectPrompt, click: np.ndarray) -> float:
    box = [] if marks.box is None else [marks.box.reshape(2, 2)]
    centre = np.vstack([marks.point, *marks.sketch, *marks.scribble, *box]).mean(axis=0)
    return float(np.hypot(*(centre - click)))
