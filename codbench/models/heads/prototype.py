"""A small head for frozen foundation features, with or without a prompt."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from codbench.models.blocks.conv import ConvNorm, conv
from codbench.models.blocks.resize import fitted_to, resize_to
from codbench.models.contracts import PREDICTION, Flow, Output, Shapes
from codbench.models.parts import Head
from codbench.registry import HEADS

VETO = 40.0  # taken off the logits under a background mark
# The prompt's maps that add to the logits, and about what each is worth before training.
PRIORS = {"prior": 1.5, "edge": 0.5, "proposal": 1.5}
REGIONS = ("inside", "around", "background")  # the prompt's maps that have prototypes


@HEADS.register_module()
class PrototypeHead(Head):
    """Finds the object on the coarse levels, revises it, and sharpens it on the fine ones.

    A prototype is the mean feature of a region. Likeness to the prototypes of the prompt's maps,
    and then of the first guess, holds for any kind of object, so few images suffice to learn it.
    A prompt's priors are added to the logits, as far as the head trusts each of them at each place.

    Args:
        detail_widths: one for each of the finest levels, from coarse to fine.
        finest_stride: levels finer than this are not read.
        dropout: the share of the coarse levels' channels that training hides.
        sharpness: multiplies the logits of a prediction, outside training.
    """

    def __init__(
        self,
        given: Shapes,
        width: int = 128,
        detail_widths: Sequence[int] = (48, 32),
        finest_stride: int = 1,
        dropout: float = 0.1,
        sharpness: float = 1.0,
    ) -> None:
        super().__init__()
        self.skipped = sum(level.stride < finest_stride for level in given.levels)
        self.first_coarse = self.skipped + len(detail_widths)
        given.coarsest(self.first_coarse + 1, self)
        fine = given.levels[self.skipped : self.first_coarse]
        coarse = given.levels[self.first_coarse :]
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
        maps = given.prompt.maps if given.prompt and self.reads_prompt else {}
        priors = [name for name in PRIORS if name in maps]
        self.priors = _TrustedPriors(widths[-1], priors) if priors else None

    def forward(self, flow: Flow) -> dict[str, Tensor]:
        fine = flow.features[self.skipped : self.first_coarse]
        coarse = flow.features[self.first_coarse :]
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
        if self.priors is not None:
            logits = self.priors(logits, state, maps)
        if "background" in maps:
            logits = logits - VETO * resize_to(maps["background"], logits) ** 4
        return {PREDICTION: logits if self.training else self.sharpness * logits, "coarse": guess}


class _TrustedPriors(nn.Module):
    """Trust has a local part, and one for the whole object: a steady hand is steady all round."""

    def __init__(self, width: int, names: Sequence[str]) -> None:
        super().__init__()
        self.names = names
        self.local = conv(width, len(names), 1)
        self.overall = nn.Sequential(conv(width, width, 1), nn.GELU(), conv(width, len(names), 1))

    def forward(self, logits: Tensor, state: Tensor, maps: Mapping[str, Tensor]) -> Tensor:
        priors = [maps[name] for name in self.names]
        near_outline = 1.001 - fitted_to(priors[0], state) ** 2
        summary = _stacked([near_outline / near_outline.sum((2, 3), keepdim=True)], state)
        summary = (summary.flatten(2) @ state.flatten(2).mT).mT[..., None]
        trusts = (self.local(state) + self.overall(summary)).float().split(1, dim=1)
        finest = max([logits, *priors], key=lambda each: each.shape[2])
        logits = resize_to(logits, finest)
        for name, trust, prior in zip(self.names, trusts, priors, strict=True):
            trust = resize_to(F.softplus(PRIORS[name] + trust), finest)
            logits = torch.addcmul(logits, trust, resize_to(prior, finest))
        return logits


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
    """The channels of all `maps`, at the size of `like`."""
    fitted = [fitted_to(each, like) for each in maps]
    return torch.cat(fitted, 1).to(like.dtype, memory_format=torch.channels_last)
