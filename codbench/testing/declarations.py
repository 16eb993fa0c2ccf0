"""Holds each part of a running model to what it declared when it was built."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from typing import Any

from torch import Tensor, nn

from codbench.errors import CodbenchError
from codbench.models import (
    PREDICTION,
    Backbone,
    Flow,
    Head,
    Level,
    Neck,
    Output,
    PromptEmbedding,
    PromptEncoder,
    PromptShape,
)
from codbench.models.contracts import label


class BrokenContract(CodbenchError, AssertionError):
    """A part does not do what its kind promises."""


def require(condition: object, part: object, fault: str) -> None:
    if not condition:
        raise BrokenContract(f"{label(part)} {fault}.")


@contextmanager
def watching(model: nn.Module) -> Iterator[None]:
    """Inside the block, every call of one of the model's parts is checked."""
    versions: dict[nn.Module, list[int]] = {}

    def before(part: nn.Module, inputs: tuple[Any, ...]) -> None:
        versions[part] = _versions(inputs)

    def after(part: nn.Module, inputs: tuple[Any, ...], result: Any) -> None:
        fault = "changes its input in place, though other parts and prompts read it too"
        require(_versions(inputs) == versions[part], part, fault)
        _check_call(part, inputs, result)

    with ExitStack() as hooks:
        for part in model.modules():
            if isinstance(part, Backbone | PromptEncoder | Neck | Head):
                hooks.enter_context(part.register_forward_pre_hook(before))
                hooks.enter_context(part.register_forward_hook(after))
        yield


def tensors_in(value: Any) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, Flow | PromptEmbedding):
        yield from tensors_in(vars(value))
    elif isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from tensors_in(each)


def _versions(inputs: Any) -> list[int]:
    return [each._version for each in tensors_in(inputs)]  # torch counts in-place changes


def _check_call(part: nn.Module, inputs: tuple[Any, ...], result: Any) -> None:
    image = next(tensors_in(inputs))
    if isinstance(part, Backbone):
        _check_levels(part, part.levels, result, image)
    elif isinstance(part, PromptEncoder):
        require(isinstance(result, PromptEmbedding), part, "must return a PromptEmbedding")
        _check_prompt(part, part.gives.prompt, result, image)
    elif isinstance(part, Neck):
        require(isinstance(result, Flow), part, "must return a Flow")
        _check_levels(part, part.gives.levels, result.features, image)
        _check_prompt(part, part.gives.prompt, result.prompt, image)
        _check_outputs(part, part.gives.outputs, result.outputs, image)
    elif isinstance(part, Head):
        require(isinstance(result, Mapping), part, "must return its outputs by name")
        require(PREDICTION in part.outputs, part, f"must declare the output `{PREDICTION}`")
        _check_outputs(part, part.outputs, result, image)
    require(
        all(each.isfinite().all() for each in tensors_in(result)), part, "gives NaN or infinity"
    )


def _check_levels(
    part: object, levels: Sequence[Level], features: Sequence[Tensor], image: Tensor
) -> None:
    fault = f"declares {len(levels)} levels, but gives {len(features)}"
    require(len(levels) == len(features), part, fault)
    in_order = all(fine.stride <= coarse.stride for fine, coarse in pairwise(levels))
    require(in_order, part, "must give its levels from fine to coarse")
    for index, (level, maps) in enumerate(zip(levels, features, strict=True)):
        _check_map(part, f"level {index}", level, maps, image)


def _check_map(part: object, name: str, level: Level, maps: Tensor, image: Tensor) -> None:
    side = image.shape[-1] / level.stride
    fits = (
        maps.ndim == 4
        and maps.shape[:2] == (len(image), level.channels)
        and all(abs(each - side) <= 1 for each in maps.shape[2:])
    )
    require(
        fits,
        part,
        f"declares {name} with {level.channels} channels at stride {level.stride}, "
        f"but gives {tuple(maps.shape)} for images of {tuple(image.shape)}",
    )


def _check_prompt(
    part: object, shape: PromptShape | None, embedding: PromptEmbedding | None, image: Tensor
) -> None:
    shape, embedding = shape or PromptShape(), embedding or PromptEmbedding()
    tokens = embedding.tokens
    given = None if tokens is None else (len(tokens), *tokens.shape[2:])
    declared = shape.token_width and (len(image), shape.token_width)
    require(given == declared, part, f"declares tokens of (rows, width) {declared}, not {given}")
    levels = {"dense": shape.dense, **shape.maps}
    maps = {"dense": embedding.dense, **embedding.maps}
    for name in levels.keys() | maps.keys():
        level, drawn = levels.get(name), maps.get(name)
        fault = f"must both declare and give the prompt's map `{name}`, or do neither"
        require((level is None) == (drawn is None), part, fault)
        if level is not None and drawn is not None:
            _check_map(part, f"the prompt's map `{name}`", level, drawn, image)


def _check_outputs(
    part: object, declared: Mapping[str, Output], outputs: Mapping[str, Tensor], image: Tensor
) -> None:
    # An output that only a loss reads may be left out of a prediction.
    needed = declared.keys() if getattr(part, "training", True) else declared.keys() & {PREDICTION}
    fault = f"declares the outputs {sorted(declared)}, but gives {sorted(outputs)}"
    require(needed <= outputs.keys() <= declared.keys(), part, fault)
    for name, output in outputs.items():
        rows_and_channels = (len(image), declared[name].channels)
        fits = output.shape[:2] == rows_and_channels and (
            output.ndim == 4 or not declared[name].depicts
        )
        fault = f"gives `{name}` as {tuple(output.shape)}, for (rows, channels) {rows_and_channels}"
        require(fits, part, fault)
