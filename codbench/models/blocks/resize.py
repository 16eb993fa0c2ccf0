"""Bilinear resizing of feature maps."""

from collections.abc import Sequence

from torch import Tensor
from torch.nn import functional as F


def resize_to(maps: Tensor, like: Tensor | Sequence[int], aligned: bool = False) -> Tensor:
    """(N, C, h, w) maps at the height and width of `like`, a tensor or (height, width)."""
    size = tuple(like.shape[-2:] if isinstance(like, Tensor) else like)
    if maps.shape[-2:] == size:
        return maps
    return F.interpolate(maps, size, mode="bilinear", align_corners=aligned)
