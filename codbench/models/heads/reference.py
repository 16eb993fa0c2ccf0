"""R2CNet's head."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from codbench.models.blocks.conv import conv, conv_relu, double_conv
from codbench.models.blocks.levels import common_width
from codbench.models.blocks.resize import resize_to
from codbench.models.contracts import PREDICTION, Flow, Output, Shapes
from codbench.models.parts import Head
from codbench.registry import HEADS

COORDINATES = 8
SHRINKS = (1, 2, 4)


@HEADS.register_module()
class ReferenceHead(Head):
    """Segments what matches a reference vector, the mean of the prompt's tokens.

    Gives `scale_1` to `scale_3`, from fine to coarse, and the prediction.
    """

    reads_prompt = True

    def __init__(self, given: Shapes) -> None:
        super().__init__()
        width = common_width(given, self)
        if not (given.prompt and given.prompt.token_width):
            raise given.refuse_prompt(self, "prompt tokens")
        self.reduce = nn.Linear(given.prompt.token_width, width, bias=False)
        self.reference_norm = _AnyBatchNorm(width)
        self.modulations = nn.ModuleList(Modulation(width) for _ in given.levels)
        self.cells = nn.ModuleList(conv(2 * width, 4 * width, 3) for _ in given.levels[1:])
        self.match_norm = nn.BatchNorm2d(1)
        self.scales = nn.ModuleList(Enrichment(width, shrink > 1) for shrink in SHRINKS)
        self.merge, self.residual = conv_relu(3 * width, width, 1), double_conv(width, width)
        self.to_maps = nn.ModuleList(
            nn.Sequential(conv_relu(width, width), nn.Dropout2d(0.1), conv(width, 1, 1))
            for _ in range(len(SHRINKS) + 1)
        )
        self.outputs = dict.fromkeys(["scale_1", "scale_2", "scale_3", PREDICTION], Output())

    def forward(self, flow: Flow) -> dict[str, Tensor]:
        assert flow.prompt and flow.prompt.tokens is not None
        reference = self.reference_norm(self.reduce(flow.prompt.tokens.mean(1))).relu()
        levels = [f(x, reference) for f, x in zip(self.modulations, flow.features, strict=True)]
        hidden = self.gather(levels)
        match = (hidden * reference[..., None, None]).sum(1, keepdim=True)
        match = F.leaky_relu(self.match_norm(match), 0.1)

        results: list[Tensor] = []
        enlarged: list[Tensor] = []
        for shrink, enrich in zip(SHRINKS, self.scales, strict=True):
            height, width = (math.ceil(side / shrink) for side in hidden.shape[-2:])
            pooled = F.adaptive_avg_pool2d(hidden, (height, width))
            results.append(enrich(pooled, match, enlarged[-1] if enlarged else None))
            enlarged.append(resize_to(results[-1], hidden, aligned=True))
        merged = self.merge(torch.cat(enlarged, 1))
        results.append(merged + self.residual(merged))
        return {
            name: resize_to(to_map(result), flow.image, aligned=True)
            for name, to_map, result in zip(self.outputs, self.to_maps, results, strict=True)
        }

    def gather(self, levels: list[Tensor]) -> Tensor:
        """A ConvLSTM from the coarsest level to the finest, with a cell of its own for each."""
        hidden = state = levels[-1]
        for cell, level in zip(self.cells, levels[-2::-1], strict=True):
            hidden, state = (resize_to(each, level, aligned=True) for each in (hidden, state))
            admit, keep, emit, candidate = cell(torch.cat([level, hidden], 1)).chunk(4, 1)
            state = keep.sigmoid() * state + admit.sigmoid() * candidate.tanh()
            hidden = emit.sigmoid() * state.tanh()
        return hidden


class Modulation(nn.Module):
    """A level and its coordinates, normalised, then scaled and shifted by the reference."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.scale_and_shift = nn.Linear(width, 2 * (width + COORDINATES))
        self.merge = conv_relu(width + COORDINATES, width)

    def forward(self, level: Tensor, reference: Tensor) -> Tensor:
        located = torch.cat([level.float(), coordinates(level).expand(len(level), -1, -1, -1)], 1)
        scale, shift = self.scale_and_shift(reference).tanh()[..., None, None].chunk(2, 1)
        return self.merge(torch.relu(F.instance_norm(located) * scale + shift))


class Enrichment(nn.Module):
    """Joins features with the match map, and with the finer scale's result if it `follows` one."""

    def __init__(self, width: int, follows: bool) -> None:
        super().__init__()
        self.with_match = conv_relu(width + 1, width, 1)
        if follows:
            self.with_finer = conv_relu(2 * width, width, 1)
        self.residual = double_conv(width, width)

    def forward(self, features: Tensor, match: Tensor, finer: Tensor | None) -> Tensor:
        def joined(first: Tensor, second: Tensor) -> Tensor:
            return torch.cat([first, resize_to(second, first, aligned=True)], 1)

        features = self.with_match(joined(features, match))
        if finer is not None:
            features = features + self.with_finer(joined(features, finer))
        return features + self.residual(features)


class _AnyBatchNorm(nn.BatchNorm1d):
    """A lone vector has no batch statistics, so it takes the running ones."""

    def forward(self, vectors: Tensor) -> Tensor:
        learning = self.training and len(vectors) > 1
        running = self.running_mean, self.running_var
        return F.batch_norm(vectors, *running, self.weight, self.bias, learning)


def coordinates(level: Tensor) -> Tensor:
    """(8, h, w): each cell's lower bounds, upper bounds and centre in -1 to 1; 1 / h and 1 / w."""
    size = torch.tensor(level.shape[-2:], device=level.device).view(2, 1, 1)
    cells = [torch.arange(side, device=level.device) for side in level.shape[-2:]]
    lower = 2 * torch.stack(torch.meshgrid(*cells, indexing="ij")) / size - 1
    return torch.cat([lower, lower + 2 / size, lower + 1 / size, (1 / size).expand_as(lower)])
