"""SINetV2's group-reversal attention."""

import torch
from torch import Tensor, nn

from codbench.models.blocks.conv import conv


class GuidanceBlock(nn.Module):
    """Puts a copy of a guide map after each of `groups` slices of the features; updates both."""

    def __init__(self, width: int, groups: int) -> None:
        super().__init__()
        self.groups = groups
        self.update = conv(width + groups, width, 3)
        self.score = conv(width, 1, 3)

    def forward(self, features: Tensor, guide: Tensor) -> tuple[Tensor, Tensor]:
        # Interleaved along the last axis, which is where channels-last memory has the channels.
        slices = features.permute(0, 2, 3, 1).unflatten(3, (self.groups, -1))
        copies = guide.permute(0, 2, 3, 1)[..., None].expand(*slices.shape[:4], 1)
        mixed = torch.cat([slices, copies.to(slices.dtype)], 4).flatten(3).permute(0, 3, 1, 2)
        features = features + torch.relu(self.update(mixed))
        return features, guide + self.score(features)


class GuidanceStage(nn.Module):
    """Weak, medium and strong guidance: features (N, width, h, w) and a guide give a map."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(GuidanceBlock(width, groups) for groups in (1, 4, width))

    def forward(self, features: Tensor, guide: Tensor) -> Tensor:
        for block in self.blocks:
            features, guide = block(features, guide)
        return guide
