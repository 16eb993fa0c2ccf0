"""The shipped configs at a size that trains in a second, from a random start."""

import inspect
import json
from functools import cache

import pytest

from codbench.engine.config import load_config
from codbench.engine.training import stages_of
from codbench.io.shipped import shipped_configs
from codbench.registry import REGISTRIES

# A smaller member of the same family stands in for each large encoder.
TIMM_FAMILIES = {
    "resnet": "test_resnet",
    "res2net": "test_resnet",
    "convnext": "test_convnext",
    "vit_base_patch14": "vit_small_patch14_reg4_dinov2",
}
SMALLER = {
    "DinoV2Backbone": dict(variant="small", blocks=[0, 1]),
    "MiTBackbone": dict(size="b0"),
    "SamBackbone": dict(variant="vit_b", size=[32, 4, 2]),
    "Sam2Backbone": dict(variant="hiera_tiny"),
    "HieraBackbone": dict(variant="hiera_tiny"),
    "AdaptedHieraBackbone": dict(variant="hiera_tiny"),
    "mmseg.UNet": dict(base_channels=16),
    "mmseg.UPerHead": dict(channels=64),
}


@cache
def all_configs():
    return {name: load_config(name) for name in shipped_configs()}


def shrink(config):
    """`config` with a small input, and the stand-ins above. All else stays as it is."""
    text = json.dumps(config)
    return _shrunk(config, 224 if "DinoV2" in text else 112 if "patch14" in text else 96)


def distinct(configs):
    """Of configs that are equal but for their labels, the first."""
    firsts = {}
    for name, config in configs.items():
        content = {key: value for key, value in config.items() if key not in ("name", "group")}
        firsts.setdefault(json.dumps(content, sort_keys=True), name)
    return {name: configs[name] for name in firsts.values()}


def models_of(configs):
    """The distinct models among all stages of the configs."""
    stages = {
        f"{name}{f'-stage-{number}' * bool(config.get('stages'))}": dict(model=stage["model"])
        for name, config in configs.items()
        for number, stage in enumerate(stages_of(config), 1)
    }
    return distinct(stages)


def cases(configs):
    return pytest.mark.parametrize("config", configs.values(), ids=configs.keys())


def _shrunk(value, input_size):
    if isinstance(value, list):
        return [_shrunk(each, input_size) for each in value]
    if not isinstance(value, dict):
        return value
    small = {key: _shrunk(each, input_size) for key, each in value.items()}
    kind = value.get("type", "")
    part = next(filter(None, (parts.find(kind) for parts in REGISTRIES)), None)
    if part and "pretrained" in inspect.signature(part).parameters:
        small["pretrained"] = False
    if "input_size" in value:
        small["input_size"] = input_size
    if kind in ("TimmBackbone", "RerunStages"):
        names = (name for start, name in TIMM_FAMILIES.items() if value["name"].startswith(start))
        small["name"] = next(names, value["name"])
    return small | SMALLER.get(kind, {})
