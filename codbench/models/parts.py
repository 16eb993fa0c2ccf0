"""The base class of each kind of part."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal

import torch
from torch import Tensor, nn

from codbench.errors import suggest
from codbench.geometry import InputFrame
from codbench.models.blocks.resize import resize_to
from codbench.models.contracts import (
    PREDICTION,
    Flow,
    Level,
    Mismatch,
    Output,
    PromptEmbedding,
    Shapes,
    label,
)
from codbench.prompts import ObjectPrompt, PromptType

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)

Features = tuple[Tensor, ...]
Extract = Callable[[Tensor], Features]


class Part(nn.Module):
    """Constructors never download or read weights: a checkpoint may be about to supply them."""

    def load_pretrained(self) -> None:
        """Load the weights that training starts from. By default, those of the parts inside."""
        load_pretrained_parts(self)

    def train(self, mode: bool = True) -> "Part":
        super().train(mode)
        keep_frozen_in_eval(self)
        return self


class Backbone(Part):
    """Images become feature maps. A subclass sets `levels` and writes `extract`.

    The Segmentor hands `input_size` to a constructor that names it.
    """

    levels: tuple[Level, ...]
    mean: Sequence[float] = IMAGENET_MEAN
    std: Sequence[float] = IMAGENET_STD
    resize_policy: Literal["stretch", "pad"] = "stretch"
    memo: Callable[[Extract, Tensor], Features] | None = None  # the feature cache, if attached

    def extract(self, images: Tensor) -> Sequence[Tensor]:
        """(B, 3, S, S) RGB in [0, 1] to one (B, C, h, w) for each level. See `normalise`."""
        raise NotImplementedError

    def normalise(self, images: Tensor) -> Tensor:
        mean, std = (images.new_tensor(each).view(3, 1, 1) for each in (self.mean, self.std))
        return (images - mean) / std

    def frame(self, input_size: int) -> InputFrame:
        red, green, blue = (round(255 * each) for each in self.mean)  # zero, once normalised
        return InputFrame(input_size, self.resize_policy, (red, green, blue))

    def forward(self, images: Tensor) -> Features:
        def extract(batch: Tensor) -> Features:
            return tuple(self.extract(batch))

        if self.memo and not self.training and not images.requires_grad and is_frozen(self):
            return self.memo(extract, images)
        return extract(images)


class PromptEncoder(Part):
    """Marks become tokens and a dense map. A subclass sets `gives` and `prompt_types`."""

    gives: Shapes
    prompt_types: tuple[PromptType, ...]  # the first is the default for testing

    def forward(self, objects: Sequence[ObjectPrompt], flow: Flow) -> PromptEmbedding:
        """`objects` are in the input's pixels, one for each row of `flow`, and none is empty."""
        raise NotImplementedError


class Neck(Part):
    """Built as `Neck(given: Shapes, ...)`; sets `gives = given.changed_by(self, ...)`."""

    gives: Shapes
    reads_prompt = False

    def forward(self, flow: Flow) -> Flow:
        raise NotImplementedError


class Head(Part):
    """Built as `Head(given: Shapes, ...)`; sets `outputs` if it gives more than the prediction."""

    outputs: Mapping[str, Output] = {PREDICTION: Output()}
    reads_prompt = False

    def forward(self, flow: Flow) -> Mapping[str, Tensor]:
        """Named outputs. Maps are logits (N, 1, h, w), at any size, over the whole input."""
        raise NotImplementedError


class Loss(Part):
    """Named outputs and targets become a scalar. A subclass sets `reads` and `targets`.

    `reduction` says whether the value is a mean or a sum over the batch, so that splitting a
    batch over ranks or accumulation steps leaves the gradient unchanged.
    """

    reads: tuple[str, ...]
    targets: tuple[str, ...] = ("mask",)
    reduction: Literal["mean", "sum"] = "mean"

    def bind(self, available: Mapping[str, Output], source: str) -> None:
        """Check `reads` against the outputs of the model, whose head is `source`."""
        for name in self.reads:
            if name not in available:
                raise Mismatch(
                    f"{label(self)} reads the output `{name}`, which {source} does not give. "
                    + suggest(name, available)
                )

    def forward(
        self, outputs: Mapping[str, Tensor], targets: Mapping[str, Tensor], progress: float
    ) -> Tensor:
        """Targets are (B, 1, S, S) in [0, 1]. `progress` is the share of training that is done."""
        raise NotImplementedError


class MapLoss(Loss):
    """A loss on logit maps, each enlarged to its target's size. A subclass writes `compare`.

    Args:
        outputs: names, or names with weights. By default, every output that depicts `target`.
    """

    def __init__(
        self,
        outputs: Sequence[str] | Mapping[str, float] | None = None,
        target: str = "mask",
        weight: float = 1.0,
    ) -> None:
        super().__init__()
        self.takes_all = outputs is None
        self.reads = (outputs,) if isinstance(outputs, str) else tuple(outputs or (PREDICTION,))
        self.output_weights = dict(outputs) if isinstance(outputs, Mapping) else {}
        self.targets = (target,)
        self.weight = weight

    def bind(self, available: Mapping[str, Output], source: str) -> None:
        if self.takes_all:
            (target,) = self.targets
            self.reads = tuple(name for name, each in available.items() if each.depicts == target)
            if not self.reads:
                raise Mismatch(f"{label(self)} needs a map of `{target}`; {source} gives none.")
        super().bind(available, source)

    def compare(self, logits: Tensor, target: Tensor, progress: float) -> Tensor:
        """Both are (B, 1, S, S); the result is a scalar."""
        raise NotImplementedError

    def forward(
        self, outputs: Mapping[str, Tensor], targets: Mapping[str, Tensor], progress: float
    ) -> Tensor:
        target = targets[self.targets[0]]
        terms = [
            self.output_weights.get(name, 1.0)
            * self.compare(resize_to(outputs[name], target), target, progress)
            for name in self.reads
        ]
        return self.weight * torch.stack(terms).sum()


def load_pretrained_parts(module: nn.Module) -> None:
    for child in module.children():
        if isinstance(child, Part):
            child.load_pretrained()
        else:
            load_pretrained_parts(child)


def is_frozen(module: nn.Module) -> bool:
    """Whether it has parameters, and none of them trains."""
    has_parameters = next(module.parameters(), None) is not None
    return has_parameters and not any(each.requires_grad for each in module.parameters())


def keep_frozen_in_eval(module: nn.Module) -> None:
    """Frozen weights mean frozen statistics and no dropout too."""
    if module.training and is_frozen(module):
        module.eval()
    elif module.training:
        for child in module.children():
            keep_frozen_in_eval(child)
