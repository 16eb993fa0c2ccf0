"""The random Fourier features with which SAM's prompts and its decoder name a place."""

import math

import torch
from torch import Tensor, nn

from codbench.models.sam_checkpoints import WIDTH


class FourierPositions(nn.Module):
    positional_encoding_gaussian_matrix: Tensor

    def __init__(self) -> None:
        super().__init__()
        # One seed, so that an encoder and a head agree even from a random start.
        draws = torch.randn(2, WIDTH // 2, generator=torch.Generator().manual_seed(0))
        self.register_buffer("positional_encoding_gaussian_matrix", draws)

    def forward(self, places: Tensor) -> Tensor:
        """(..., 2) as x, y in [0, 1], to (..., 256). No matmul: autocast would blur the places."""
        along_x, along_y = self.positional_encoding_gaussian_matrix
        centred = 2 * places - 1
        angles = 2 * math.pi * (centred[..., :1] * along_x + centred[..., 1:] * along_y)
        return torch.cat([angles.sin(), angles.cos()], -1)

    def grid(self, side: int) -> Tensor:
        """(1, 256, side, side) for the centres of a square's cells."""
        steps = (torch.arange(side).to(self.positional_encoding_gaussian_matrix) + 0.5) / side
        places = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1)
        return self(places).permute(2, 0, 1)[None]
