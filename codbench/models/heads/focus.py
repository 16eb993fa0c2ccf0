"""PFNet's head."""

from functools import partial
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from codbench.models.blocks.conv import conv, conv_relu
from codbench.models.blocks.resize import resize_to
from codbench.models.contracts import PREDICTION, Flow, Output, Shapes
from codbench.models.parts import Head
from codbench.registry import HEADS

_biased = partial(conv_relu, bias=True)


@HEADS.register_module()
class FocusHead(Head):
    """Positions the object at the coarsest level; each finer one removes distractions from it.

    Gives `position`, `focus_1`, `focus_2`, ... and the last focus as the prediction.
    """

    def __init__(self, given: Shapes) -> None:
        super().__init__()
        widths = [level.channels for level in reversed(given.levels)]
        if len(widths) < 2 or min(widths) < 8:
            raise given.refuse(self, "two or more levels of at least 8 channels")
        self.positioning = Positioning(widths[0])
        self.focus = nn.ModuleList(Focus(coarser, width) for coarser, width in pairwise(widths))
        names = ["position", *(f"focus_{step}" for step in range(1, len(self.focus))), PREDICTION]
        self.outputs = dict.fromkeys(names, Output())

    def forward(self, flow: Flow) -> dict[str, Tensor]:
        coarsest, *finer = reversed(flow.features)
        features, logits = self.positioning(coarsest)
        maps = [logits]
        for focus, level in zip(self.focus, finer, strict=True):
            features, logits = focus(level, features, logits)
            maps.append(logits)
        return {
            name: resize_to(logits, flow.image, aligned=True)
            for name, logits in zip(self.outputs, maps, strict=True)
        }


class Positioning(nn.Module):
    """Attention among the channels, then among the positions. Gives features and a map."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key = conv(width, width // 8, 1), conv(width, width // 8, 1)
        self.value = conv(width, width, 1)
        self.channel_gain = nn.Parameter(torch.ones(1))
        self.spatial_gain = nn.Parameter(torch.ones(1))
        self.to_map = conv(width, 1, 7)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        channels = features.flatten(2)
        attended = _attend(channels, channels, channels)
        features = features + self.channel_gain * attended.reshape(features.shape)
        attended = _attend(*(f(features).flatten(2).mT for f in (self.query, self.key, self.value)))
        features = features + self.spatial_gain * attended.mT.reshape(features.shape)
        return features, self.to_map(features)


class Context(nn.Module):
    """Four branches of growing reach, each of which also reads the one before."""

    def __init__(self, width: int) -> None:
        super().__init__()
        inner = width // 4
        self.reduce = nn.ModuleList(_biased(width, inner, 1) for _ in range(4))
        self.branches = nn.ModuleList(
            nn.Sequential(_biased(inner, inner, kernel), _biased(inner, inner, 3, dilation))
            for kernel, dilation in ((1, 1), (3, 2), (5, 4), (7, 8))
        )
        self.merge = _biased(4 * inner, width, 1)

    def forward(self, features: Tensor) -> Tensor:
        results: list[Tensor] = []
        for reduce, branch in zip(self.reduce, self.branches, strict=True):
            results.append(branch(reduce(features) + results[-1] if results else reduce(features)))
        return self.merge(torch.cat(results, 1))


class Focus(nn.Module):
    """Subtracts what the coarser map wrongly holds, then adds what it missed."""

    def __init__(self, coarser: int, width: int) -> None:
        super().__init__()
        self.lift = _biased(coarser, width, 7)
        self.false_positives, self.false_negatives = Context(width), Context(width)
        self.alpha, self.beta = nn.Parameter(torch.ones(1)), nn.Parameter(torch.ones(1))
        self.first_norm, self.second_norm = nn.BatchNorm2d(width), nn.BatchNorm2d(width)
        self.to_map = conv(width, 1, 7)

    def forward(self, level: Tensor, coarser: Tensor, logits: Tensor) -> tuple[Tensor, Tensor]:
        found = resize_to(logits, level, aligned=True).sigmoid()
        features = resize_to(self.lift(coarser), level, aligned=True)
        features = features - self.alpha * self.false_positives(level * found)
        features = self.first_norm(features).relu()
        features = features + self.beta * self.false_negatives(level * (1 - found))
        features = self.second_norm(features).relu()
        return features, self.to_map(features)


def _attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Unscaled attention over (N, tokens, width), whose logits are too large for bf16."""
    with torch.autocast(query.device.type, enabled=False):
        return F.scaled_dot_product_attention(query.float(), key.float(), value.float(), scale=1.0)
