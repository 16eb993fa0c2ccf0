"""The prompts that training and validation see."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from codbench.errors import CodbenchError
from codbench.geometry import Size, scaling, size_of
from codbench.io.layouts import Split
from codbench.prompts import Prompt, PromptSet, PromptType, is_simulated, open_prompts, simulate
from codbench.prompts.styles import parse_style


def can_give(source: Any, prompt_type: PromptType) -> bool:
    """False for the one style that makes points alone."""
    return prompt_type == "point" or not is_simulated(source) or parse_style(source).name != "click"


class TrainingPrompts:
    """Draws a type, then one of `sources` for it: a style to simulate afresh, or a prompt file."""

    def __init__(self, sources: Any, types: Sequence[PromptType], split: Split) -> None:
        listed = sources if isinstance(sources, list | tuple) else [sources]
        self._choices = {
            kind: [_opened(each, kind, split) for each in listed if can_give(each, kind)]
            for kind in types
        }
        self._types = [kind for kind in types if self._choices[kind]]
        if not self._types:
            raise CodbenchError(f"train_prompts {sources} cannot give a {' or '.join(types)}.")

    def draw(self, name: str, mask: np.ndarray, size: Size, rng: np.random.Generator) -> Prompt:
        """A prompt in the pixels of the image, which is of `size`."""
        kind = self._types[rng.integers(len(self._types))]
        source = self._choices[kind][rng.integers(len(self._choices[kind]))]
        if isinstance(source, PromptSet):
            return source.prompt(name, kind, size)
        return simulate(mask, kind, source, rng).transformed(scaling(size_of(mask), size))


def _opened(source: Any, prompt_type: PromptType, split: Split) -> Any:
    if is_simulated(source):
        return source
    prompts = open_prompts(source, split.pairs, prompt_type)
    if missing := [pair.name for pair in split.pairs if pair.name not in prompts]:
        raise CodbenchError(f"{prompts.name} has no prompt for the training image {missing[0]}.")
    return prompts
