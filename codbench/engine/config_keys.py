"""The keys that a config may have. Parts check their own arguments when they are built."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any

from codbench.errors import CodbenchError, suggest

# A section's keys with their defaults; None where the value is not ours to check.
KEYS: dict[str, dict[str, Any] | None] = {
    "name": None,
    "group": None,
    "schedule": None,
    "model": None,
    "data": {"train": "train", "test": None, "val_fraction": 0.0},
    "train_pipeline": None,
    "train_prompts": None,
    "train_prompt_types": None,
    "test_prompts": None,
    "train_dataloader": {"batch_size": 8, "num_workers": None, "accumulation": 1, "views": None},
    "optim_wrapper": dict.fromkeys(
        ("type", "optimizer", "clip_grad", "paramwise_cfg", "constructor")
    ),
    "param_scheduler": None,
    "train_cfg": dict.fromkeys(
        ("max_epochs", "max_iters", "val_interval", "val_begin", "by_epoch")
    ),
    "randomness": {"seed": 0, "deterministic": False},
    "runtime": {
        "precision": "auto",
        "compile": False,
        "activation_checkpointing": False,
        "feature_cache_gb": 20.0,
    },
    "stages": None,
    "load_from": None,
    "default_hooks": None,
    "custom_hooks": None,
    "visualizer": None,
    "custom_imports": None,
}
MODEL_KEYS = ("input_size", "backbone", "prompt_encoder", "neck", "head", "losses", "frozen")
_COUNTS = {  # the least value of each whole number
    "train_dataloader": {"batch_size": 1, "num_workers": 0, "accumulation": 1, "views": 1},
    "train_cfg": {"max_epochs": 1, "max_iters": 1, "val_interval": 1},
    "randomness": {"seed": 0},
    "model": {"input_size": 8},
}
_ELSEWHERE = {  # what OpenMMLab's configs call it, and ours
    "work_dir": "--work-dir",
    "resume": "--resume",
    "seed": "randomness.seed",
}


def section(config: Mapping[str, Any], name: str) -> dict[str, Any]:
    """One section of a config, completed with its defaults."""
    given = {key: value for key, value in (config.get(name) or {}).items() if value is not None}
    return (KEYS[name] or {}) | given


def needs_training(config: Mapping[str, Any]) -> bool:
    return bool(config.get("train_cfg") or config.get("stages"))


def check_config(config: dict[str, Any]) -> dict[str, Any]:
    """Other top-level names are the file's own variables, unless they look like a misspelt key."""
    if not isinstance(config.get("model"), dict):
        raise CodbenchError(f"The config {config.get('name')} has no `model`.")
    for stage in [config, *(config.get("stages") or [])]:
        _check_keys(stage)
    return config


def refuse_near_miss(name: str, known: Collection[str], owner: str) -> None:
    if name not in known and get_close_matches(name, known, cutoff=0.8):
        raise CodbenchError(f"{owner} has no `{name}`. {suggest(name, known)}")


def check_option(key: str) -> None:
    top = key.partition(".")[0]
    if top not in KEYS:
        dotted = [f"{name}.{inner}" for name in KEYS for inner in KEYS[name] or ()]
        hint = f"Use {_ELSEWHERE[top]}." if top in _ELSEWHERE else suggest(key, [*KEYS, *dotted])
        raise CodbenchError(f"A config has no `{top}`. {hint}")


def _check_keys(config: Mapping[str, Any]) -> None:
    for name, value in config.items():
        if name not in KEYS:
            refuse_near_miss(name, KEYS, "A config")
            if name in _ELSEWHERE:
                check_option(name)
        elif (known := KEYS[name]) is not None and value is not None:
            if not isinstance(value, Mapping):
                raise CodbenchError(f"`{name}` must be a dict, not {value!r}.")
            for key in value.keys() - known.keys() - {"_delete_"}:
                raise CodbenchError(f"`{name}` has no `{key}`. {suggest(key, known)}")
    for name, counts in _COUNTS.items():
        for key, least in counts.items():
            value = (config.get(name) or {}).get(key)
            if value is not None and (type(value) is not int or value < least):
                raise CodbenchError(f"{name}.{key} is a whole number from {least}, not {value!r}.")
