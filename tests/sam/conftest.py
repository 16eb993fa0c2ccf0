import cv2
import numpy as np
import pytest
import torch

from codbench.engine.building import build_model
from codbench.engine.config import load_config

SMALL_VIT = {"model.backbone.size": (32, 4, 2), "model.backbone.pretrained": False}


@pytest.fixture(scope="session")
def small():
    """Builds a shipped config from a random start, with a small input and a small ViT."""

    def build(name, side=64, **options):
        options = {f"model.{key}": value for key, value in options.items()}
        if load_config(name)["model"]["backbone"]["type"] == "SamBackbone":
            options = SMALL_VIT | options
        torch.manual_seed(0)
        return build_model(load_config(name, {"model.input_size": side} | options)).eval()

    return build


@pytest.fixture(scope="session")
def scene():
    """A noisy RGB image with an ellipse of another colour in it, and the ellipse's mask."""

    def draw(size=(96, 64), centre=(0.5, 0.5), radii=(0.25, 0.3), seed=0):
        mask = np.zeros(size[::-1], np.uint8)
        place, reach = (np.multiply(each, size).astype(int).tolist() for each in (centre, radii))
        cv2.ellipse(mask, place, reach, 0, 0, 360, 1, -1)
        colours = np.where(mask[..., None], (200, 90, 60), (70, 130, 90))
        noise = np.random.default_rng(seed).normal(0, 8, colours.shape)
        return (colours + noise).clip(0, 255).astype(np.uint8), mask.astype(bool)

    return draw
