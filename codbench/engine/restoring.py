"""Putting stored weights into a model, and exporting only those that training changed."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from codbench.engine.building import build_model
from codbench.engine.checkpoint import (
    Checkpoint,
    is_checkpoint,
    magnitude,
    read_checkpoint,
    save_checkpoint,
    weights_file,
)
from codbench.errors import CodbenchError
from codbench.models.authors_keys import rename_authors_keys
from codbench.models.base import Model
from codbench.models.weights import load_exactly, read_weights


def open_weights(path: Path, config: Mapping[str, Any]) -> Checkpoint:
    """A checkpoint of ours, or bare weights for `config`, such as those of SINetV2's authors."""
    if is_checkpoint(path := weights_file(path)):
        return read_checkpoint(path)
    return Checkpoint(dict(config), rename_authors_keys(read_weights(path)))


def restore(checkpoint: Checkpoint, source: object) -> Model:
    """The checkpoint's model with its weights, on the CPU."""
    model = build_model(checkpoint.config, pretrained=bool(checkpoint.left_out))
    start = model.state_dict()
    for key, expected in checkpoint.left_out.items():
        if key not in start or not math.isclose(magnitude(start[key]), expected, rel_tol=1e-4):
            raise CodbenchError(f"The pretrained {key} is not the one that {source} trained with.")
    load_exactly(
        model, {key: start[key] for key in checkpoint.left_out} | checkpoint.weights, source
    )
    return model


def whole_weights(checkpoint: Checkpoint, source: object) -> dict[str, Tensor]:
    return restore(checkpoint, source).state_dict() if checkpoint.left_out else checkpoint.weights


def load_matching(model: Model, weights: Mapping[str, Tensor]) -> list[str]:
    """Load the tensors that fit by name and shape. Returns the names of the model's others."""
    own = model.state_dict()
    fitting = {k: v for k, v in weights.items() if k in own and own[k].shape == v.shape}
    model.load_state_dict(fitting, strict=False)
    return [key for key in own if key not in fitting]


def export(source: Path, target: Path, half: bool = False) -> None:
    """Write a checkpoint without its training state and its unchanged pretrained tensors."""
    if target.suffix != ".safetensors" or target.exists():
        raise CodbenchError(f"{target} must be a new file, ending in .safetensors.")
    checkpoint = read_checkpoint(weights_file(source))
    weights = whole_weights(checkpoint, source)
    # What two seeds start with alike does not depend on the random generator's version either.
    starts = [
        build_model(checkpoint.config | {"randomness": {"seed": seed}}, True).state_dict()
        for seed in (0, 1)
    ]
    left_out = {
        key: magnitude(tensor)
        for key, tensor in weights.items()
        if all(torch.equal(tensor, start[key]) for start in starts)
    }
    kept = {key: _halved(t) if half else t for key, t in weights.items() if key not in left_out}
    save_checkpoint(target, replace(checkpoint, weights=kept, left_out=left_out, state=None))


def _halved(tensor: Tensor) -> Tensor:
    """Matrices and kernels only: vectors, such as variances, are small and need their range."""
    fits = tensor.is_floating_point() and tensor.ndim > 1 and tensor.half().isfinite().all()
    return tensor.half() if fits else tensor
