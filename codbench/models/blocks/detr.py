"""DETR's pre-norm transformer layer and sine encoding."""

import math

import torch
from torch import Tensor, nn

HEADS = 8
DROPOUT = 0.1


class Layer(nn.Module):
    """Tokens are (N, T, width). Their positions are added to queries and keys, never to values.

    Args:
        cross: also attend to a memory, as a decoder does.
    """

    def __init__(self, width: int, cross: bool) -> None:
        super().__init__()
        self.attentions = nn.ModuleList(
            nn.MultiheadAttention(width, HEADS, DROPOUT, batch_first=True) for _ in range(1 + cross)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in self.attentions)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 4 * width),
            nn.ReLU(inplace=True),
            nn.Dropout(DROPOUT),
            nn.Linear(4 * width, width),
        )
        self.dropout = nn.Dropout(DROPOUT)
        for weight in self.parameters():
            if weight.ndim > 1:
                nn.init.xavier_uniform_(weight)

    def forward(
        self, tokens: Tensor, positions: Tensor, memory: tuple[Tensor, Tensor] | None = None
    ) -> Tensor:
        """`memory` is its tokens and their positions."""
        for step, (attend, norm) in enumerate(zip(self.attentions, self.norms, strict=True)):
            normed = norm(tokens)
            values, places = memory if memory and step else (normed, positions)
            attended, _ = attend(normed + positions, values + places, values, need_weights=False)
            tokens = tokens + self.dropout(attended)
        return tokens + self.dropout(self.feed_forward(tokens))


def sine_encoding(features: Tensor) -> Tensor:
    """(h * w, C) for features (N, C, h, w): half of the channels for rows, half for columns."""
    channels, height, width = features.shape[1:]
    periods = 10000 ** (torch.arange(channels // 4, device=features.device) / (channels // 4))
    axes = []
    for side in (height, width):
        places = torch.arange(1, side + 1, device=features.device) * 2 * math.pi / side
        angles = places[:, None] / periods
        axes.append(torch.stack([angles.sin(), angles.cos()], 2).flatten(1))
    return torch.cat([axes[0].repeat_interleave(width, 0), axes[1].repeat(height, 1)], 1)
