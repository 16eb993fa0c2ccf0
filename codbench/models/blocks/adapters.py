"""The explicit visual prompts that EVP and SAM-Adapter add to a frozen transformer."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def high_pass(images: Tensor, share: float = 0.25) -> Tensor:
    """(B, C, H, W) images without the lowest `share` of their spectrum's area, as magnitudes."""
    height, width = images.shape[-2:]
    reach = int((height * width * share) ** 0.5 // 2)
    rows, columns = (
        (torch.arange(side, device=images.device) + reach) % side < 2 * reach
        for side in (height, width)
    )
    spectrum = torch.fft.fft2(images.float()).masked_fill(rows[:, None] & columns, 0)
    return torch.fft.ifft2(spectrum).real.abs()


class Adapters(nn.Module):
    """What to add to the tokens before each of `depth` blocks. Channels come last throughout.

    The additions depend on the patch embedding and the high-pass image, never on earlier blocks.
    """

    def __init__(self, width: int, inner: int, depth: int) -> None:
        super().__init__()
        self.down = nn.Linear(width, inner)
        self.per_block = nn.ModuleList(nn.Linear(inner, inner) for _ in range(depth))
        self.up = nn.Linear(inner, width)
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                nn.init.trunc_normal_(layer.weight, std=0.02)
                nn.init.zeros_(layer.bias)

    def cue(self, patches: Tensor, detail: Tensor) -> Tensor:
        """The patch embedding (..., width) and the embedded high-pass image (..., inner)."""
        return self.down(patches) + detail

    def forward(self, cue: Tensor, block: int) -> Tensor:
        return self.up(F.gelu(self.per_block[block](cue)))
