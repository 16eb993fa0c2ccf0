"""DINOv2 as a backbone that is quick on a CPU."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from codbench.models.backbones.timm import TimmBackbone
from codbench.registry import BACKBONES


@BACKBONES.register_module()
class DinoV2Backbone(TimmBackbone):
    """The normalised tokens after some blocks of DINOv2 with registers, all at stride 14.

    Args:
        variant: "small", "base", "large" or "giant".
        blocks: the indices of the blocks to give.
    """

    def __init__(
        self,
        variant: str = "small",
        blocks: Sequence[int] = (5, 7, 9, 11),
        input_size: int = 448,
        pretrained: bool | str = True,
    ) -> None:
        name = f"vit_{variant}_patch14_reg4_dinov2.lvd142m"
        super().__init__(name, input_size, pretrained, blocks, final_norm=True)
        self.label = f"DinoV2Backbone({variant})"
        self.blocks = tuple(self.net.out_indices)

    def extract(self, images: Tensor) -> list[Tensor]:
        if images.device.type != "cpu" or not torch.is_autocast_enabled("cpu"):
            return super().extract(images)
        vit, levels = self.net.model, {}
        tokens = vit._pos_embed(vit.patch_embed(self.normalise(images)))
        for index, block in enumerate(vit.blocks):
            tokens = tokens + block.ls1(_attend(block.attn, block.norm1(tokens)))
            tokens = tokens + block.ls2(block.mlp(block.norm2(tokens)))
            if index in self.blocks:
                patches = vit.norm(tokens[:, vit.num_prefix_tokens :])
                levels[index] = patches.unflatten(1, vit.patch_embed.grid_size).movedim(-1, 1)
        return list(levels.values())


def _attend(attention: Any, tokens: Tensor) -> Tensor:
    """Head by head: on a CPU, torch's fused kernel runs no faster in bfloat16 than in float32."""
    parts = attention.qkv(tokens).unflatten(2, (3, attention.num_heads, -1))
    heads = parts.permute(0, 3, 2, 1, 4).flatten(0, 1).contiguous()
    mixed = torch.stack([((q * attention.scale) @ k.T).softmax(-1) @ v for q, k, v in heads])
    return attention.proj(mixed.unflatten(0, (len(tokens), -1)).transpose(1, 2).flatten(2))
