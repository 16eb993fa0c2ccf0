"""ZoomNet's encoder: one backbone, run at three scales."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from codbench.models.blocks.conv import conv, conv_relu, double_conv
from codbench.models.blocks.resize import resize_to
from codbench.models.contracts import Level, Mismatch, check_input_size, label
from codbench.models.parts import Backbone
from codbench.registry import BACKBONES


@BACKBONES.register_module()
class ZoomBackbone(Backbone):
    """Reads the input, and copies at two thirds and a third of its side; merges them by level.

    So `input_size` is the largest scale, and the levels have the size of the middle one's.
    """

    def __init__(self, backbone: Any, input_size: int = 576, width: int = 64) -> None:
        super().__init__()
        check_input_size(self, input_size, 3)
        self.trunk = BACKBONES.build(backbone, input_size=input_size)
        self.label = f"ZoomBackbone({label(self.trunk)})"
        self._check_trunk_runs_at(input_size // 3)
        self.mean, self.std = self.trunk.mean, self.trunk.std
        self.resize_policy = self.trunk.resize_policy
        *finer, coarsest = self.trunk.levels
        self.reducers = nn.ModuleList(conv_relu(level.channels, width) for level in finer)
        self.reducers.append(DilatedPyramid(coarsest.channels, width))
        self.mergers = nn.ModuleList(ScaleMerger(width) for _ in self.reducers)
        self.levels = tuple(Level(width, level.stride * 3 // 2) for level in self.trunk.levels)

    def extract(self, images: Tensor) -> list[Tensor]:
        scales = []
        for thirds in (3, 2, 1):
            levels = self.trunk(resize_to(images, [n * thirds // 3 for n in images.shape[-2:]]))
            scales.append([reduce(x) for reduce, x in zip(self.reducers, levels, strict=True)])
        return [merge(*level) for merge, *level in zip(self.mergers, *scales, strict=True)]

    @torch.no_grad()
    def _check_trunk_runs_at(self, side: int) -> None:
        """Backbones do not declare whether their input size is fixed, so try the smallest."""
        try:
            self.trunk.eval()(torch.zeros(1, 3, side, side))
        except (AssertionError, RuntimeError, ValueError) as error:
            raise Mismatch(
                f"ZoomBackbone needs a backbone that takes any input size, "
                f"but {label(self.trunk)} fails at {side} px."
            ) from error
        self.trunk.train()


class DilatedPyramid(nn.Module):
    """A pointwise branch, three dilated ones and the global mean, merged."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList([conv_relu(inputs, width, 1)])
        self.branches.extend(conv_relu(inputs, width, 3, dilation) for dilation in (2, 5, 7))
        self.overall = conv_relu(inputs, width, 1)
        self.merge = conv_relu(5 * width, width)

    def forward(self, features: Tensor) -> Tensor:
        overall = self.overall(features.mean((2, 3), keepdim=True).expand_as(features))
        return self.merge(torch.cat([*(branch(features) for branch in self.branches), overall], 1))


class ScaleMerger(nn.Module):
    """Brings three scales to the middle one's size, and chooses among them at each position."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.before_pooling, self.large = conv_relu(width, width, 5), conv_relu(width, width)
        self.middle = conv_relu(width, width)
        self.before_enlarging, self.small = conv_relu(width, width), conv_relu(width, width)
        self.choose = nn.Sequential(
            conv_relu(3 * width, width, 1), double_conv(width, width), conv(width, 3, 1)
        )

    def forward(self, large: Tensor, middle: Tensor, small: Tensor) -> Tensor:
        size = middle.shape[-2], middle.shape[-1]
        large = self.before_pooling(large)
        scales = [
            self.large(F.adaptive_max_pool2d(large, size) + F.adaptive_avg_pool2d(large, size)),
            self.middle(middle),
            self.small(resize_to(self.before_enlarging(small), size)),
        ]
        shares = self.choose(torch.cat(scales, 1)).softmax(1).split(1, 1)
        return shares[0] * scales[0] + shares[1] * scales[1] + shares[2] * scales[2]
