"""What parts hand each other: `Shapes` while a model is built, a `Flow` while it runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from torch import Tensor

from codbench.errors import CodbenchError

PREDICTION = "prediction"  # the output that every head gives


class Mismatch(CodbenchError):
    """Two parts cannot work together."""


@dataclass(frozen=True)
class Level:
    """A feature map (B, channels, h, w), each side about the input's divided by `stride`."""

    channels: int
    stride: int


@dataclass(frozen=True)
class Output:
    """A named output. `depicts` is the target of a logit map; it is None for anything else."""

    channels: int = 1
    depicts: str | None = "mask"


@dataclass(frozen=True)
class PromptShape:
    """The width of the sparse tokens, the dense map, and the prompt's further maps by name."""

    token_width: int | None = None
    dense: Level | None = None
    maps: Mapping[str, Level] = field(default_factory=dict)


@dataclass(frozen=True)
class Shapes:
    """What the parts so far give to the next one. `levels` run from fine to coarse."""

    input_size: int
    levels: tuple[Level, ...] = ()
    prompt: PromptShape | None = None
    outputs: Mapping[str, Output] = field(default_factory=dict)
    features_from: str = "a model without a backbone"
    prompt_from: str = "a model without a prompt encoder"

    def changed_by(self, part: object, **changes: Any) -> Self:
        """The shapes after `part`, which gives new `levels`, a new `prompt` or more `outputs`."""
        if "levels" in changes:
            changes |= {"levels": tuple(changes["levels"]), "features_from": label(part)}
        if "prompt" in changes:
            changes["prompt_from"] = label(part)
        changes["outputs"] = {**self.outputs, **changes.get("outputs", {})}
        return replace(self, **changes)

    def coarsest(self, count: int, part: object) -> tuple[Level, ...]:
        """The last `count` levels, or a refusal when there are fewer."""
        if len(self.levels) < count:
            raise self.refuse(part, f"{count} feature level{'s' * (count > 1)}")
        return self.levels[-count:]

    def refuse(self, part: object, needs: str) -> Mismatch:
        """The error for features that `part` cannot use."""
        gives = ", ".join(
            f"{each.channels} channels at stride {each.stride}" for each in self.levels
        )
        return Mismatch(
            f"{label(part)} needs {needs}, but {self.features_from} gives {gives or 'none'}."
        )

    def refuse_prompt(self, part: object, needs: str) -> Mismatch:
        """The error for a prompt embedding that `part` cannot use."""
        return Mismatch(f"{label(part)} needs {needs}, which {self.prompt_from} does not give.")


@dataclass(frozen=True)
class PromptEmbedding:
    """For N objects: tokens (N, T, width), a dense map (N, C, h, w), and further named maps."""

    tokens: Tensor | None = None
    dense: Tensor | None = None
    maps: Mapping[str, Tensor] = field(default_factory=dict)


@dataclass(frozen=True)
class Flow:
    """The tensors between parts. Each has a row per image or, in a prompted model, per object.

    Attributes:
        image: (N, 3, S, S), RGB in [0, 1].
        features: one (N, C, h, w) for each level, from fine to coarse.
    """

    image: Tensor
    features: tuple[Tensor, ...] = ()
    prompt: PromptEmbedding | None = None
    outputs: Mapping[str, Tensor] = field(default_factory=dict)

    def changed(self, **changes: Any) -> Self:
        """With new `features`, a new `prompt` or more `outputs`."""
        if "features" in changes:
            changes["features"] = tuple(changes["features"])
        changes["outputs"] = {**self.outputs, **changes.get("outputs", {})}
        return replace(self, **changes)


def label(part: object) -> str:
    """How messages name a part: its `label` if it has one, else its class."""
    return getattr(part, "label", None) or type(part).__name__


def check_input_size(part: object, input_size: int, multiple: int) -> None:
    if input_size % multiple:
        good = max(1, round(input_size / multiple)) * multiple
        raise Mismatch(
            f"{label(part)} needs an input_size that is a multiple of {multiple}, "
            f"such as {good}, not {input_size}."
        )
