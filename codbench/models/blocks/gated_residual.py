"""The block with which UniRef++ merges a reference's features with the image's."""

import torch
from torch import Tensor, nn

from codbench.models.blocks.conv import conv


class GatedResidual(nn.Module):
    """Two residual blocks with CBAM's channel gate and spatial gate between them."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        inner = max(width // 16, 4)
        self.first = _Residual(inputs, width)
        self.channel_gate = nn.Sequential(
            nn.Linear(width, inner), nn.ReLU(), nn.Linear(inner, width)
        )
        self.spatial_gate = conv(2, 1, 7)
        self.second = _Residual(width, width)

    def forward(self, maps: Tensor) -> Tensor:
        maps = self.first(maps)
        channels = self.channel_gate(maps.mean((2, 3))) + self.channel_gate(maps.amax((2, 3)))
        gated = maps * channels.sigmoid()[..., None, None]
        places = self.spatial_gate(torch.stack([gated.amax(1), gated.mean(1)], 1))
        return self.second(maps + gated * places.sigmoid())


class _Residual(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.ReLU(), conv(inputs, width, 3), nn.ReLU(), conv(width, width, 3)
        )
        self.shortcut = nn.Identity() if inputs == width else conv(inputs, width, 3)

    def forward(self, maps: Tensor) -> Tensor:
        return self.shortcut(maps) + self.layers(maps)
