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
    """Draws a type, then one of `sources` for it: a style to simulate afresh, or a prompt file.

    What is listed twice is drawn twice as often. A declared subset serves the images that it has.
    """

    def __init__(self, sources: Any, types: Sequence[PromptType], split: Split) -> None:
        listed = sources if isinstance(sources, list | tuple) else [sources]
        self._choices = {
            kind: [_opened(each, kind, split) for each in listed if can_give(each, kind)]
            for kind in types
        }
        self._types = [kind for kind in types if self._choices[kind]]
        if not self._types:
            raise CodbenchError(f"train_prompts {sources} cannot give a {' or '.join(types)}.")
        for kind in self._types:
            if missing := [each.name for each in split.pairs if not self._sources(kind, each.name)]:
                lacking = self._choices[kind][0].name
                raise CodbenchError(f"{lacking} has no prompt for the training image {missing[0]}.")

    def draw(self, name: str, mask: np.ndarray, size: Size, rng: np.random.Generator) -> Prompt:
        """A prompt in the pixels of the image, which is of `size`."""
        kind = self._types[rng.integers(len(self._types))]
        sources = self._sources(kind, name)
        source = sources[rng.integers(len(sources))]
        if isinstance(source, PromptSet):
            return source.prompt(name, kind, size)
        return simulate(mask, kind, source, rng).transformed(scaling(size_of(mask), size))

    def _sources(self, kind: PromptType, name: str) -> list[Any]:
        listed = self._choices[kind]
        return [each for each in listed if not isinstance(each, PromptSet) or name in each]


def _opened(source: Any, prompt_type: PromptType, split: Split) -> Any:
    return source if is_simulated(source) else open_prompts(source, split.pairs, prompt_type)
