"""The texture block of SINet and its successors."""

import torch
from torch import Tensor, nn

from codbench.models.blocks.conv import ConvNorm


class TextureBlock(nn.Module):
    """Four branches of growing reach, and a shortcut: (N, inputs, h, w) to (N, width, h, w)."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList([nn.Sequential(ConvNorm(inputs, width, 1))])
        self.branches.extend(
            nn.Sequential(
                ConvNorm(inputs, width, 1),
                ConvNorm(width, width, (1, reach)),
                ConvNorm(width, width, (reach, 1)),
                ConvNorm(width, width, 3, dilation=reach),
            )
            for reach in (3, 5, 7)
        )
        self.merge = ConvNorm(4 * width, width)
        self.shortcut = ConvNorm(inputs, width, 1)

    def forward(self, features: Tensor) -> Tensor:
        merged = self.merge(torch.cat([branch(features) for branch in self.branches], 1))
        return torch.relu(merged + self.shortcut(features))
