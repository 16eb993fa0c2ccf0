"""A small head for frozen foundation features, with or without a prompt."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from codbench.models.blocks.conv import ConvNorm, conv
from codbench.models.blocks.resize import resize_to
from codbench.models.contracts import PREDICTION, Flow, Output, Shapes
from codbench.models.parts import Head
from codbench.registry import HEADS

VETO = 40.0  # taken off the logits under a background mark
TRUST = 3.0  # the logits that a prompt's prior is worth before training
REGIONS = ("inside", "around", "background")  # the prompt's maps that have prototypes


@HEADS.register_module()
class PrototypeHead(Head):
    """Finds the object on the coarse levels, revises it, and sharpens it on the fine ones.

    A prototype is the mean feature of a region. Likeness to the prototypes of the prompt's maps,
    and then of the first guess, holds for any kind of object, so few images suffice to learn it.
    A prompt's `prior` is added to the logits, as far as the head trusts it at each place.

    Args:
        detail_widths: one for each of the finest levels, from coarse to fine.
        dropout: the share of the coarse levels' channels that training hides.
        sharpness: multiplies the logits of a prediction, outside training.
    """

    def __init__(
        self,
        given: Shapes,
        width: int = 128,
        detail_widths: Sequence[int] = (48, 32),
        dropout: float = 0.1,
        sharpness: float = 1.0,
    ) -> None:
        super().__init__()
        given.coarsest(len(detail_widths) + 1, self)
        fine, coarse = given.levels[: len(detail_widths)], given.levels[len(detail_widths) :]
        self.outputs = {PREDICTION: Output(), "coarse": Output()}
        self.sharpness = sharpness
        self.dropout = nn.Dropout2d(dropout)
        self.projections = nn.ModuleList(nn.Linear(each.channels, width) for each in coarse)
        self.norm = nn.BatchNorm2d(width)
        marks = 0
        if given.prompt and given.prompt.dense:
            self.reads_prompt, marks = True, given.prompt.dense.channels
            self.regions = [name for name in REGIONS if name in given.prompt.maps]
            self.add_prompt = _embedding(marks + len(coarse) * len(self.regions), width)
        self.find = nn.Sequential(_Residual(width, 1), _Residual(width, 3))
        self.guess = conv(width, 1, 1)
        self.add_guess = _embedding(1 + 2 * len(coarse), width)
        self.revise = nn.Sequential(_Residual(width, 2), _Residual(width, 1))
        widths = [width, *detail_widths]
        self.details = nn.ModuleList(
            _Detail(widths[index], level.channels + marks, widths[index + 1])
            for index, level in enumerate(reversed(fine))
        )
        self.logits = nn.Sequential(conv(widths[-1], 4, 3), nn.PixelShuffle(2))
        if self.reads_prompt and given.prompt and "prior" in given.prompt.maps:
            self.trust = conv(widths[-1], 1, 1)

    def forward(self, flow: Flow) -> dict[str, Tensor]:
        fine, coarse = flow.features[: len(self.details)], flow.features[len(self.details) :]
        projected = (
            resize_to(project(self.dropout(level).movedim(1, -1)).movedim(-1, 1), coarse[0])
            for project, level in zip(self.projections, coarse, strict=True)
        )
        state = self.norm(sum(projected))
        tokens = [_Tokens(level) for level in coarse]

        marks, maps = [], flow.prompt.maps if flow.prompt and self.reads_prompt else {}
        if self.reads_prompt and flow.prompt and flow.prompt.dense is not None:
            marks = [flow.prompt.dense.to(state.dtype, memory_format=torch.channels_last)]
            regions = [maps[name] for name in self.regions]
            state = state + self.add_prompt(_stacked(marks + _likeness(tokens, regions), state))
        state = self.find(state)

        guess = self.guess(state)
        found = guess.detach().sigmoid()
        likeness = _likeness(tokens, [found, 1 - found])
        state = self.revise(state + self.add_guess(_stacked([found, *likeness], state)))

        for detail, level in zip(self.details, reversed(fine), strict=True):
            state = detail(state, _stacked([level, *marks], level))
        logits = self.logits(state).float()
        if "prior" in maps:
            trust = resize_to(F.softplus(TRUST + self.trust(state).float()), logits)
            logits = logits + trust * resize_to(maps["prior"], logits)
        if "background" in maps:
            logits = logits - VETO * resize_to(maps["background"], logits) ** 4
        return {PREDICTION: logits if self.training else self.sharpness * logits, "coarse": guess}


class _Tokens:
    """A level as (N, h * w, C), less its mean: what all of an image shares tells nothing apart."""

    def __init__(self, level: Tensor) -> None:
        self.level = level
        tokens = level.detach().movedim(1, -1).flatten(1, 2)
        count = tokens.shape[1]
        # As a product, since a bfloat16 mean over this axis is ten times slower on a CPU.
        self.centred = tokens - tokens.new_full((len(tokens), 1, count), 1 / count) @ tokens
        self.lengths = torch.linalg.vector_norm(self.centred, dim=2, keepdim=True) + 1e-3

    def likeness(self, regions: Sequence[Tensor]) -> Tensor:
        """(N, len(regions), h, w): each token's cosine with each region's prototype."""
        prototypes = _stacked(regions, self.level).detach().flatten(2) @ self.centred
        cosines = self.centred @ F.normalize(prototypes, dim=2, eps=1e-3).mT / self.lengths
        return cosines.unflatten(1, self.level.shape[2:]).movedim(-1, 1)


class _Residual(nn.Module):
    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.spread = ConvNorm(width, width, 3, dilation, relu=True)
        self.mix = ConvNorm(width, width, 1)
        nn.init.constant_(self.mix.bn.weight, 0.3)

    def forward(self, state: Tensor) -> Tensor:
        return state + self.mix(self.spread(state))


class _Detail(nn.Module):
    """Enlarges the state to a finer level, which then corrects it."""

    def __init__(self, coarse: int, fine: int, width: int) -> None:
        super().__init__()
        self.narrow = conv(coarse, width, 1)
        self.lateral = ConvNorm(fine, width, 1)
        self.layers = nn.Sequential(ConvNorm(width, width, relu=True), ConvNorm(width, width))

    def forward(self, state: Tensor, level: Tensor) -> Tensor:
        state = resize_to(self.narrow(state), level)
        return state + self.layers((state + self.lateral(level)).relu())


def _embedding(inputs: int, width: int) -> nn.Module:
    return nn.Sequential(
        nn.BatchNorm2d(inputs), ConvNorm(inputs, width // 2, relu=True), conv(width // 2, width, 1)
    )


def _likeness(tokens: Sequence[_Tokens], regions: Sequence[Tensor]) -> list[Tensor]:
    return [each.likeness(regions) for each in tokens] if regions else []


def _stacked(maps: Sequence[Tensor], like: Tensor) -> Tensor:
    """The channels of all `maps`, at the size of `like`. Finer maps are averaged, not sampled."""
    size = like.shape[2], like.shape[3]
    fitted = [
        F.adaptive_avg_pool2d(each, size) if each.shape[2] > size[0] else resize_to(each, size)
        for each in maps
    ]
    return torch.cat(fitted, 1).to(like.dtype, memory_format=torch.channels_last)
