"""Small images with masks and prompts, for trying models out."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import torch

from codbench.geometry import Size
from codbench.models.base import Model
from codbench.prompts import Prompt, PromptType, simulate


def scene(seed: int, size: Size, objects: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """An RGB image and its bool mask: ellipses side by side, of another colour than the ground."""
    rng = np.random.default_rng(seed)
    width, height = size
    drawn = np.zeros((height, width), np.uint8)
    for index in range(objects):
        centre = (index + rng.uniform(0.3, 0.7)) * width / objects, rng.uniform(0.3, 0.7) * height
        axes = rng.uniform(0.35, 0.5) * width / objects, rng.uniform(0.35, 0.5) * height
        cv2.ellipse(drawn, (centre, axes, 0), (1,), cv2.FILLED)
    mask = drawn.astype(bool)
    colours = np.where(mask[..., None], (150, 110, 70), (90, 120, 100))
    return (colours + rng.integers(-50, 50, colours.shape)).astype(np.uint8), mask


def prompt_for(mask: np.ndarray, prompt_type: PromptType) -> Prompt:
    return simulate(mask, prompt_type, "careful", np.random.default_rng(0))


def training_batch(model: Model, seeds: Sequence[int] = (0, 1)) -> dict[str, Any]:
    """The arguments of the model's `forward`. An odd seed's image has two objects."""
    side = model.frame.side
    images, masks = zip(*(scene(seed, (side, side), 1 + seed % 2) for seed in seeds), strict=True)
    makers = {"mask": lambda mask: mask * np.uint8(255), **model.targets}
    types = model.prompt_types
    return {
        "images": torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2),
        "targets": {
            name: torch.from_numpy(np.stack([make(mask) for mask in masks]))[:, None]
            for name, make in makers.items()
        },
        "prompts": [prompt_for(mask, types[row % len(types)]) for row, mask in enumerate(masks)]
        if types
        else None,
        "progress": 0.5,
    }
