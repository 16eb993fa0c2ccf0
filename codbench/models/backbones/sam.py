"""SAM's image encoder, with SAM-Adapter's adapters if they are wanted."""

from functools import partial

from torch import Tensor, nn
from torch.nn import functional as F

from codbench.models.blocks.adapters import Adapters, high_pass
from codbench.models.contracts import check_input_size
from codbench.models.parts import Backbone
from codbench.models.sam_checkpoints import STRIDE, WIDTH, SamCheckpoint, SamEmbedding
from codbench.registry import BACKBONES

VARIANTS = {"vit_b": (768, 12, 12), "vit_l": (1024, 24, 16), "vit_h": (1280, 32, 16)}
WINDOW = 14
ADAPTER_REDUCTION = 32


@BACKBONES.register_module()
class SamBackbone(Backbone):
    """One level of 256 channels at stride 16. The position tables are resized to fit the input.

    Args:
        variant: "vit_b", "vit_l" or "vit_h".
        pretrained: True for the Hub's weights, or the path of those or of Meta's .pth file.
        adapters: add the high-pass image and the patch embedding before each block. To train
            them alone, freeze "backbone.encoder".
        size: (width, depth, heads) in place of the variant's, for a random start.
    """

    resize_policy = "pad"

    def __init__(
        self,
        variant: str = "vit_b",
        input_size: int = 1024,
        pretrained: bool | str = True,
        adapters: bool = False,
        size: tuple[int, int, int] | None = None,
    ) -> None:
        from segment_anything.modeling import ImageEncoderViT

        from codbench.models.blocks.sam_attention import LeanAttention

        super().__init__()
        self.checkpoint = SamCheckpoint.among(VARIANTS, variant, pretrained)
        check_input_size(self, input_size, STRIDE)
        width, depth, heads = size or VARIANTS[variant]
        self.encoder = ImageEncoderViT(
            embed_dim=width,
            depth=depth,
            num_heads=heads,
            norm_layer=partial(nn.LayerNorm, eps=1e-6),
            use_rel_pos=True,
            window_size=WINDOW,
            global_attn_indexes=[depth * quarter // 4 - 1 for quarter in (1, 2, 3, 4)],
        )
        for block in self.encoder.blocks:
            block.attn, block.window_size = LeanAttention(block.attn, block.window_size), 0
        self.adapters = None
        if adapters:
            inner = max(width // ADAPTER_REDUCTION, 1)
            self.adapters = Adapters(width, inner, depth)
            self.embed_detail = nn.Conv2d(3, inner, STRIDE, STRIDE)
        self.levels = (SamEmbedding(WIDTH, STRIDE, self.checkpoint),)

    def load_pretrained(self) -> None:
        self.checkpoint.load({"image_encoder": self.encoder})

    def extract(self, images: Tensor) -> list[Tensor]:
        images = self.normalise(images)
        patches = self.encoder.patch_embed(images)
        if self.adapters is not None:
            detail = self.embed_detail(high_pass(images)).permute(0, 2, 3, 1)
            cue = self.adapters.cue(patches, detail)
        positions = self.encoder.pos_embed.permute(0, 3, 1, 2)
        positions = F.interpolate(positions, patches.shape[1:3], mode="bicubic")
        tokens = patches + positions.permute(0, 2, 3, 1)
        for index, block in enumerate(self.encoder.blocks):
            if self.adapters is not None:
                tokens = tokens + self.adapters(cue, index)
            tokens = block(tokens)
        return [self.encoder.neck(tokens.permute(0, 3, 1, 2))]
