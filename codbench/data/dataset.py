"""Batches for training and validation. Each is a pure function of seed, epoch and index."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np
import torch
from torch.utils.data import Dataset, Sampler

from codbench.data.sample import Geometric, Photometric, Sample, View
from codbench.data.training_prompts import TrainingPrompts
from codbench.geometry import InputFrame, scaling, size_of, warp
from codbench.io.images import read_image
from codbench.io.layouts import Split
from codbench.prompts import Prompt, PromptSet, PromptType

_AUGMENTATION, _PROMPTS, _ORDER = range(3)  # independent random streams


@dataclass(frozen=True)
class Step:
    """One rank's images for one optimiser step, and the size of the whole batch."""

    epoch: int
    indices: tuple[int, ...]
    global_size: int


@dataclass
class TrainingSet(Dataset):
    """With `views`, each image has that many fixed augmentations, the first of them none."""

    split: Split
    frame: InputFrame
    pipeline: Sequence[Geometric | Photometric] = ()
    targets: Mapping[str, Callable[[np.ndarray], np.ndarray]] = field(default_factory=dict)
    prompts: TrainingPrompts | None = None
    seed: int = 0
    views: int | None = None

    def __len__(self) -> int:
        return len(self.split)

    @property
    def metainfo(self) -> dict[str, str]:
        return {"name": self.split.name}

    def __getitem__(self, step: Step) -> dict[str, Any]:
        """Images (B, 3, S, S) and targets (B, 1, S, S) as uint8, and prompts in their pixels."""
        samples, prompts = zip(*(self.sample(step.epoch, i) for i in step.indices), strict=True)
        images = np.stack([sample.image for sample in samples])
        return {
            "images": torch.from_numpy(images).permute(0, 3, 1, 2),
            "targets": {
                name: torch.from_numpy(np.stack([each.targets[name][None] for each in samples]))
                for name in samples[0].targets
            },
            "prompts": list(prompts) if self.prompts else None,
            "global_size": step.global_size,
        }

    def sample(self, epoch: int, index: int) -> tuple[Sample, Prompt | None]:
        pair = self.split.pairs[index]
        pipeline, rng = self._augmentation(epoch, index)
        source = pair.image_size()
        view = View(source)
        for transform in pipeline:
            if isinstance(transform, Geometric):
                view = transform(view, rng)
        view = view.then(self.frame.matrix(view.size), self.frame.content(view.size))

        def render(picture: np.ndarray) -> np.ndarray:
            matrix = view.matrix @ scaling(size_of(picture), source)
            return warp(picture, matrix, view.size, "reflect" if view.reflect else (0, 0, 0))

        mask = pair.upright_mask()
        needed = np.hypot(*view.matrix[:2, :2]) * source
        image = read_image(pair.image, at_least=math.ceil(needed.max()))
        targets = {"mask": mask.view(np.uint8) * np.uint8(255)}
        targets |= {name: derive(mask) for name, derive in self.targets.items()}
        sample = Sample(render(image), {name: render(each) for name, each in targets.items()})
        for transform in pipeline:
            if not isinstance(transform, Geometric):
                transform(sample, rng)

        prompt = None
        if self.prompts:
            rng = np.random.default_rng([_PROMPTS, self.seed, epoch, index])
            prompt = self.prompts.draw(pair.name, mask, source, rng).transformed(view.matrix)
        padded = {name: self.frame.pad(each) for name, each in sample.targets.items()}
        return Sample(self.frame.pad(sample.image), padded), prompt

    def _augmentation(self, epoch: int, index: int) -> tuple[Sequence[Any], np.random.Generator]:
        if not self.views:
            return self.pipeline, np.random.default_rng([_AUGMENTATION, self.seed, epoch, index])
        # By name and without the seed, so that every run and subset finds the same cached views.
        name = list(self.split.pairs[index].name.encode(errors="replace"))
        view = (epoch + index) % self.views
        return self.pipeline if view else (), np.random.default_rng([_AUGMENTATION, view, *name])


@dataclass
class Steps(Sampler[Step]):
    """Shuffles each epoch, and gives this rank its share of each whole global batch.

    An `endless` sampler runs on from the step `start`; otherwise it gives the epoch that was set.
    """

    images: int
    batch_size: int
    seed: int = 0
    rank: int = 0
    ranks: int = 1
    endless: bool = False
    start: int = 0

    def __len__(self) -> int:
        return max(1, self.images // self.batch_size)

    def set_epoch(self, epoch: int) -> None:
        if not self.endless:
            self.start = epoch * len(self)

    def __iter__(self) -> Iterator[Step]:
        first_epoch, skipped = divmod(self.start, len(self))
        for epoch in count(first_epoch) if self.endless else [first_epoch]:
            order = np.random.default_rng([_ORDER, self.seed, epoch]).permutation(self.images)
            for step in range(skipped if epoch == first_epoch else 0, len(self)):
                batch = order[step * self.batch_size :][: self.batch_size].tolist()
                yield Step(epoch, tuple(batch[self.rank :: self.ranks]), len(batch))


@dataclass
class ValidationSet(Dataset):
    """Whole images and masks, as `Model.val_step` takes them."""

    split: Split
    prompts: PromptSet | None = None
    prompt_type: PromptType = "sketch"

    def __len__(self) -> int:
        return len(self.split)

    @property
    def metainfo(self) -> dict[str, str]:
        return {"name": self.split.name}

    def __getitem__(self, index: int) -> dict[str, Any]:
        pair = self.split.pairs[index]
        image, prompt = read_image(pair.image), None
        if self.prompts is not None:
            prompt = self.prompts.prompt(pair.name, self.prompt_type, size_of(image))
        return {"name": pair.name, "image": image, "mask": pair.upright_mask(), "prompt": prompt}
