"""Checks of what a config hands to MMEngine's own builders, whose errors are tracebacks."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from mmengine import registry

from codbench.engine.config import Settings
from codbench.engine.config_keys import section
from codbench.errors import CodbenchError, suggest
from codbench.models.base import Model
from codbench.registry import checked_arguments

_CLIPPING = {"type", "max_norm", "norm_type", "clip_value", "error_if_nonfinite", "foreach"}


def check_optimiser(config: Settings, model: Model) -> None:
    """Refuse a config that cannot train, or that misspells an optimiser, scheduler or hook."""
    loop, name = section(config, "train_cfg"), config["name"]
    if bool(loop["max_epochs"]) == bool(loop["max_iters"]):
        raise CodbenchError("train_cfg needs either max_epochs or max_iters.")
    if not any(parameter.requires_grad for parameter in model.parameters()):
        raise CodbenchError(f"{name} has no parameter to train.")
    if not model.loss_names:
        raise CodbenchError(f"{name} has no `losses` to train with.")
    wrapper = section(config, "optim_wrapper")
    if wrapper["type"] == "AmpOptimWrapper":
        raise CodbenchError("Mixed precision is set by runtime.precision, not AmpOptimWrapper.")
    if not wrapper["optimizer"]:
        raise CodbenchError(f"{name} has no optim_wrapper.optimizer.")
    _check(registry.OPTIMIZERS, wrapper["optimizer"], params=None)
    for key in (wrapper["clip_grad"] or {}).keys() - _CLIPPING:
        raise CodbenchError(f"clip_grad takes no `{key}`. {suggest(key, _CLIPPING)}")
    for hook in config.get("custom_hooks") or []:
        _check(registry.HOOKS, {key: value for key, value in hook.items() if key != "priority"})
    schedulers = config.get("param_scheduler") or []
    for scheduler in [schedulers] if isinstance(schedulers, Mapping) else schedulers:
        _find(registry.PARAM_SCHEDULERS, scheduler)
        if loop["max_iters"] and scheduler.get("by_epoch", True):
            raise CodbenchError(f"With max_iters, {scheduler['type']} needs by_epoch=False.")


@contextmanager
def setting_up() -> Iterator[None]:
    """Around MMEngine's building from a config, where an error is a mistake in that config."""
    try:
        yield
    except (TypeError, ValueError, KeyError, AssertionError) as error:
        raise CodbenchError(f"The config cannot be used: {str(error).rstrip('.')}.") from error


def _find(known: registry.Registry, spec: Mapping[str, Any]) -> Any:
    name = str(spec.get("type"))
    if (found := known.get(name)) is None:
        raise CodbenchError(f"There is no {known.name} {name}. {suggest(name, known.module_dict)}")
    return found


def _check(known: registry.Registry, spec: Mapping[str, Any], **provided: Any) -> None:
    arguments = {key: value for key, value in spec.items() if key != "type"}
    checked_arguments(spec.get("type", ""), _find(known, spec), arguments, provided)
