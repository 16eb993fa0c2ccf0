"""From a config to a model, ready on its device."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

from codbench.engine.config_keys import section
from codbench.engine.devices import choose_precision
from codbench.models.base import Model
from codbench.models.parts import Backbone, Head, Neck, Part
from codbench.registry import MODELS


def build_model(config: Mapping[str, Any], pretrained: bool = False) -> Model:
    """The config's model on the CPU. Its random start depends on the config's seed alone."""
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(section(config, "randomness")["seed"])
        model = MODELS.build({"type": "Segmentor", **config["model"]})
        if pretrained:
            model.load_pretrained()
    return model


def prepare(model: Model, device: torch.device, runtime: Mapping[str, Any]) -> None:
    """Move a model to its device, and switch on what the config's `runtime` asks for."""
    model.to(device)
    for parameter in model.parameters():
        if parameter.ndim == 4:
            parameter.data = parameter.data.contiguous(memory_format=torch.channels_last)
    precision = choose_precision(runtime["precision"], device)
    for module in model.modules():
        if isinstance(module, Model):
            module.precision = precision
    if runtime["activation_checkpointing"]:
        for backbone in outermost(model, Backbone):
            _checkpoint_blocks(backbone)
    if runtime["compile"]:
        for part in outermost(model, Part):
            if isinstance(part, Backbone | Neck | Head):
                part.compile()


def outermost(module: nn.Module, kind: type) -> list[Any]:
    """The modules of a kind that are not inside another of that kind."""
    if isinstance(module, kind):
        return [module]
    return [found for child in module.children() for found in outermost(child, kind)]


def _checkpoint_blocks(module: nn.Module) -> None:
    """Recompute each repeated block in the backward pass instead of keeping its activations."""
    is_list = isinstance(module, nn.ModuleList | nn.Sequential)
    for child in module.children():
        # A second pass through a training BatchNorm would move its statistics twice.
        counts_batches = any(
            isinstance(each, nn.modules.batchnorm._BatchNorm)
            and all(parameter.requires_grad for parameter in each.parameters())
            for each in child.modules()
        )
        is_block = not isinstance(child, nn.ModuleList) and next(child.children(), None) is not None
        if is_list and is_block and not counts_batches:
            child.forward = partial(checkpoint, child.forward, use_reentrant=False)
        else:
            _checkpoint_blocks(child)
