"""A named set of prompts, one per image."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal

import numpy as np

from codbench.errors import CodbenchError
from codbench.geometry import Size, scaling
from codbench.io.digests import json_digest, set_fingerprint
from codbench.io.pairing import same_proportions
from codbench.prompts.derive import as_type
from codbench.prompts.prompt import ObjectPrompt, Prompt, PromptType, checked_type

Origin = Literal["human", "model-labelled", "simulated", "not stated"]

DECIMALS = 2


@dataclass(frozen=True)
class ImagePrompt:
    """A prompt in the pixels of an upright image of `size`, rounded as a file stores it."""

    prompt: Prompt
    size: Size
    seconds: float | None = None  # from showing the image to finishing it
    seconds_to_first_stroke: float | None = None

    def __post_init__(self) -> None:
        objects = tuple(ObjectPrompt(**marks_as_json(each)) for each in self.prompt.objects)
        object.__setattr__(self, "prompt", Prompt(objects))
        object.__setattr__(self, "size", (int(self.size[0]), int(self.size[1])))


@dataclass(frozen=True)
class PromptSet:
    """`images` is by stem. A `subset` declares that it leaves some images without a prompt."""

    name: str
    origin: Origin
    images: Mapping[str, ImagePrompt]
    subset: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(sorted(self.images))

    def __contains__(self, stem: str) -> bool:
        return stem in self.images

    def prompt(self, stem: str, prompt_type: PromptType, size: Size) -> Prompt:
        """An image's marks of one type, in the pixels of its upright `size`."""
        drawn_on = self._entry(stem).size
        if not same_proportions(drawn_on, size):
            raise CodbenchError(
                f"The prompt for {stem} in {self.name} was made on {drawn_on[0]}x{drawn_on[1]} "
                f"pixels, but the upright image has other proportions: {size[0]}x{size[1]}."
            )
        return self._of_type(stem, prompt_type).transformed(scaling(drawn_on, size))

    def seconds(self, stem: str) -> float | None:
        """How long the prompt took to draw, where that was recorded."""
        return self._entry(stem).seconds

    def fingerprint(self, stems: Iterable[str], prompt_type: PromptType) -> str:
        """Depends on those images' marks of that type alone."""

        def digest(stem: str) -> str:
            objects = self._of_type(stem, prompt_type).objects
            return json_digest([self._entry(stem).size, [marks_as_json(each) for each in objects]])

        return set_fingerprint({stem: digest(stem) for stem in stems})

    def save(self, path: Path) -> None:
        from codbench.prompts.prompt_file import write_prompt_file

        write_prompt_file(Path(path), self)

    def _entry(self, stem: str) -> ImagePrompt:
        if stem not in self.images:
            raise CodbenchError(f"The prompt set {self.name} has no prompt for {stem}.")
        return self.images[stem]

    def _of_type(self, stem: str, prompt_type: PromptType) -> Prompt:
        entry = self._entry(stem)
        prompt = as_type(entry.prompt, checked_type(prompt_type), entry.size)
        if entry.prompt.objects and not prompt.objects:
            raise CodbenchError(
                f"The prompt set {self.name} has no {prompt_type} for {stem}, "
                f"only: {', '.join(entry.prompt.types)}."
            )
        return prompt


class OnDemand(Mapping[str, ImagePrompt]):
    """Prompts that are made when first asked for: a run may need few of a folder's thousands."""

    def __init__(self, makers: Mapping[str, Callable[[], ImagePrompt]]) -> None:
        self._makers = makers
        self._made: dict[str, ImagePrompt] = {}

    def __getitem__(self, stem: str) -> ImagePrompt:
        if stem not in self._made:
            self._made[stem] = self._makers[stem]()
        return self._made[stem]

    def __contains__(self, stem: object) -> bool:
        return stem in self._makers

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)


def marks_as_json(marks: ObjectPrompt) -> dict:
    """The marks that an object has, as rounded lists: `ObjectPrompt(**these)` reads them."""

    def rounded(values: np.ndarray) -> list:
        return (values.round(DECIMALS) + 0.0).tolist()  # adding 0 turns -0.0 into 0.0

    return {
        field.name: list(map(rounded, value)) if isinstance(value, tuple) else rounded(value)
        for field in fields(marks)
        if (value := getattr(marks, field.name)) is not None and len(value)
    }
