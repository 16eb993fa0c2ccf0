"""Builds mmsegmentation's modules from a config that may come from a stranger's checkpoint.

MMEngine's builders import any dotted name, and several of mmseg's arguments name a file to
unpickle, so a config is checked at every depth before mmseg sees it.
"""

import inspect
import io
import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from functools import cache
from typing import Any

import torch
from mmengine.registry import DefaultScope
from torch import nn

from codbench.errors import CodbenchError, suggest

PACKAGES = {
    "backbone": ("mmseg.models.backbones.",),
    "neck": ("mmseg.models.necks.",),
    "head": ("mmseg.models.decode_heads.",),
    "loss": ("mmseg.models.losses.",),
    # What a part may hold. Never a loss: its positional arguments can name a pickle.
    "layer": ("torch.nn.", "mmcv.cnn.bricks.", "mmengine.utils.", "mmseg.models.backbones."),
}
REFUSED_TYPES = {
    "TIMMBackbone": "it reads weights while it is built; use TimmBackbone",
    "DPTHead": "it needs class tokens, and levels are feature maps only",
    "VPD": "it unpickles files while it is built",
    **dict.fromkeys(["SiLogLoss", "VPDDepthHead"], "it is for depth estimation"),
    **dict.fromkeys(["OCRHead", "PointHead"], "it refines another head's prediction"),
    **dict.fromkeys(
        ["IterativeDecodeHead", "Mask2FormerHead", "MaskFormerHead", "SideAdapterCLIPHead"],
        "it trains only with losses of its own",
    ),
}
REFUSED_KEYS = {
    "_scope_": "it would import another package",
    **dict.fromkeys(
        ["init_cfg", "pretrained", "checkpoint"],
        "mmseg would unpickle the file; give the outermost backbone `pretrained=FILE`",
    ),
    **dict.fromkeys(["loss_decode", "loss_se_decode", "sampler"], "use the model's `losses`"),
    **dict.fromkeys(["ignore_index", "ignore_label"], "every pixel is object or background"),
}
TYPE_KEYS = {"type", "conv_type", "padding_mode"}  # mmcv looks each of these up as a type
# How mmseg and torch report arguments or tensors that do not fit.
MISFITS = (
    ArithmeticError,
    AssertionError,
    AttributeError,
    ImportError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)


@cache
def registered(kind: str) -> dict[str, type]:
    """The classes of one kind that mmseg, mmcv and MMEngine have registered, by name."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about compiled operators
            import mmseg.models  # noqa: F401
            from mmseg.registry import MODELS
    except ImportError as error:
        raise CodbenchError(
            f'Parts named `mmseg.` need the mmseg extra: pip install "codbench[mmseg]" ({error}).'
        ) from error
    everything = {**MODELS.parent.module_dict, **MODELS.module_dict}
    return {
        name: cls for name, cls in everything.items() if cls.__module__.startswith(PACKAGES[kind])
    }


def find(kind: str, name: object) -> type:
    if not isinstance(name, str):
        raise CodbenchError(f"A `type` inside an mmseg part must be a name, not {name!r}.")
    if name in REFUSED_TYPES:
        raise CodbenchError(f"mmseg.{name} cannot be used: {REFUSED_TYPES[name]}.")
    if name not in (known := registered(kind)):
        raise CodbenchError(
            f"mmseg has no {kind} named {name}. {suggest(name, known.keys() - REFUSED_TYPES)}"
        )
    return known[name]


def build(
    kind: str,
    name: str,
    options: Mapping[str, Any],
    fixed: Mapping[str, Any] | None = None,
    defaults: Mapping[str, Any] | None = None,
) -> nn.Module:
    """An initialised module. It gets those of `fixed` and `defaults` that it takes.

    `options` may change a default, but may only repeat what is fixed.
    """
    cls = find(kind, name)
    options = _checked(name, options)
    known = _arguments(cls)
    for key in options.keys() - known.keys():
        raise CodbenchError(f"mmseg.{name} takes no `{key}`. {suggest(key, known)}")
    fixed = fixed or {}
    for key in options.keys() & fixed.keys():
        if options[key] != fixed[key]:
            raise CodbenchError(
                f"mmseg.{name} gets `{key}={fixed[key]}` from the model, not {options[key]}. "
                "Leave it out."
            )
    filled = {key: value for key, value in {**(defaults or {}), **fixed}.items() if key in known}
    # A checkpoint stores tuples as lists, and mmseg asserts which of the two it gets.
    arguments = {
        key: tuple(value) if isinstance(value, list) and isinstance(known[key], tuple) else value
        for key, value in (filled | options).items()
    }
    try:
        with quiet(), DefaultScope.overwrite_default_scope("mmseg"):
            module = cls(**arguments)
            if hasattr(module, "init_weights") and torch.get_default_device().type != "meta":
                module.init_weights()
    except MISFITS as error:
        raise CodbenchError(f"mmseg cannot build {name}: {reason(error)}.") from error
    return module


def reason(error: Exception) -> str:
    return " ".join(str(error).split())[:200].rstrip(".") or "one of its assertions failed"


def _checked(part: str, value: Any) -> Any:
    """A copy of plain data in which every `type` is a registered layer and nothing is a file."""
    if isinstance(value, list | tuple):
        return [_checked(part, each) for each in value]
    if not isinstance(value, Mapping):
        return value
    for key in value.keys() & REFUSED_KEYS.keys():
        if value[key] is not None and value[key] is not False:
            raise CodbenchError(f"mmseg.{part} cannot take `{key}`: {REFUSED_KEYS[key]}.")
    if isinstance(value.get("class_weight"), str):
        raise CodbenchError(f"mmseg.{part} needs `class_weight` as a list, not as a file.")
    for key in value.keys() & TYPE_KEYS:
        if not (key == "padding_mode" and value[key] in ("zeros", "circular")):  # torch's own
            find("layer", value[key])
    return {key: _checked(part, each) for key, each in value.items() if key not in REFUSED_KEYS}


def _arguments(cls: type) -> dict[str, Any]:
    """Each argument's default, with those of the base classes that `**kwargs` reaches."""
    defaults: dict[str, Any] = {}
    for base in cls.__mro__:
        if "__init__" in vars(base):
            _, *own = inspect.signature(vars(base)["__init__"]).parameters.values()
            named = [each for each in own if each.kind is not each.VAR_KEYWORD]
            defaults = {each.name: each.default for each in named} | defaults
            if named == own:
                break
    return defaults


@contextmanager
def quiet() -> Iterator[None]:
    """mmseg logs a paragraph for each tensor, and warns about arguments that the bridge owns."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
            yield
    finally:
        logging.disable(before)
