"""SAM 2.1's image encoder: the Hiera trunk alone, or with the pyramid that its decoder reads."""

from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from codbench.models.contracts import Level, check_input_size
from codbench.models.parts import Backbone
from codbench.models.sam_checkpoints import STRIDE, WIDTH, SamCheckpoint, SamEmbedding
from codbench.registry import BACKBONES

VARIANTS = ("hiera_tiny", "hiera_small", "hiera_base_plus", "hiera_large")


@BACKBONES.register_module()
class HieraBackbone(Backbone):
    """The four stages of SAM 2.1's trunk, at strides 4 to 32.

    `trunk.blocks` holds the blocks; each takes (B, h, w, block.dim), and may be wrapped.

    Args:
        variant: "hiera_tiny", "hiera_small", "hiera_base_plus" or "hiera_large".
        pretrained: True for the Hub's weights, or the path of a copy of its model.safetensors.
    """

    def __init__(
        self, variant: str = "hiera_tiny", input_size: int = 1024, pretrained: bool | str = True
    ) -> None:
        import timm

        super().__init__()
        self.checkpoint = SamCheckpoint.among(VARIANTS, variant, pretrained)
        check_input_size(self, input_size, 32)
        self.trunk = cast(Any, timm.create_model(f"sam2_{variant}", weight_init="skip"))
        del self.trunk.head
        ends = [self.trunk.blocks[index] for index in self.trunk.stage_ends]
        self.levels = tuple(Level(end.dim_out, 4 * 2**stage) for stage, end in enumerate(ends))

    def load_pretrained(self) -> None:
        self.checkpoint.load({"trunk": self.trunk})

    def extract(self, images: Tensor) -> list[Tensor]:
        tokens = self.trunk._pos_embed(self.trunk.patch_embed(self.normalise(images)))
        stages = []
        for index, block in enumerate(self.trunk.blocks):
            tokens = block(tokens)
            if index in self.trunk.stage_ends:
                stages.append(tokens.permute(0, 3, 1, 2))
        return stages


@BACKBONES.register_module()
class Sam2Backbone(HieraBackbone):
    """All of SAM 2.1 that needs no prompt: 32, 64 and 256 channels at strides 4, 8 and 16."""

    def __init__(
        self, variant: str = "hiera_tiny", input_size: int = 1024, pretrained: bool | str = True
    ) -> None:
        super().__init__(variant, input_size, pretrained)
        self.pyramid = _Pyramid([level.channels for level in self.levels])
        embedding = SamEmbedding(WIDTH, STRIDE, self.checkpoint)
        self.levels = (Level(WIDTH // 8, 4), Level(WIDTH // 4, 8), embedding)

    def load_pretrained(self) -> None:
        self.checkpoint.load({"trunk": self.trunk, "pyramid": self.pyramid})

    def extract(self, images: Tensor) -> list[Tensor]:
        return self.pyramid(super().extract(images))


class _Pyramid(nn.Module):
    def __init__(self, channels: list[int]) -> None:
        super().__init__()
        self.laterals = nn.ModuleList(nn.Conv2d(each, WIDTH, 1) for each in reversed(channels))
        self.skips = nn.ModuleList(nn.Conv2d(WIDTH, WIDTH // share, 1) for share in (8, 4))
        self.no_memory = nn.Parameter(torch.zeros(1, 1, WIDTH))  # "this is not a video"

    def forward(self, stages: list[Tensor]) -> list[Tensor]:
        top, embedding, medium, fine = (
            lateral(stage) for lateral, stage in zip(self.laterals, reversed(stages), strict=True)
        )
        embedding = embedding + F.interpolate(top, scale_factor=2)
        embedding = embedding + self.no_memory.view(-1, 1, 1).to(embedding)
        return [self.skips[0](fine), self.skips[1](medium), embedding]
