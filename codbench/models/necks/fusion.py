"""Gated cross-attention from the image to the prompt: UniRef++'s, and DeepSketchCamo's."""

from torch import Tensor, nn
from torch.nn import functional as F

from codbench.models.blocks.conv import conv
from codbench.models.blocks.resize import resize_to
from codbench.models.contracts import Flow, Level, PromptEmbedding, PromptShape, Shapes
from codbench.models.parts import Neck
from codbench.models.prompt_encoders.drawn import HINT
from codbench.registry import NECKS


class GatedAttention(nn.Module):
    """Adds gate * (attention * (1 + scale) + shift) to its queries. It starts as the identity."""

    def __init__(
        self,
        width: int,
        key_width: int,
        value_width: int,
        heads: int,
        head_width: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.heads, self.dropout = heads, dropout
        inner = heads * head_width
        self.query_norm, self.key_norm = nn.LayerNorm(width), nn.LayerNorm(key_width)
        self.query, self.key = nn.Linear(width, inner), nn.Linear(key_width, inner)
        self.value, self.back = nn.Linear(value_width, inner), nn.Linear(inner, width)
        self.modulation = nn.Linear(key_width, 3 * width)
        for layer in (self.query, self.key, self.value, self.back, self.modulation):
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)
        nn.init.zeros_(self.modulation.weight)
        for bias in (self.key_norm.bias, self.key.bias):  # softmax cancels them
            bias.requires_grad_(False)

    def forward(self, image: Tensor, keys: Tensor, values: Tensor, pooled: Tensor) -> Tensor:
        """Maps are (N, C, h, w), and `pooled` is (N, 1, key width)."""
        queries, keys, values = (maps.flatten(2).mT for maps in (image, keys, values))
        projected = (
            self.query(self.query_norm(queries)),
            self.key(self.key_norm(keys)),
            self.value(values),
        )
        query, key, value = (
            each.unflatten(2, (self.heads, -1)).transpose(1, 2) for each in projected
        )
        attended = F.scaled_dot_product_attention(
            query, key, value, dropout_p=self.dropout * self.training
        )
        attended = self.back(attended.transpose(1, 2).flatten(2))
        shift, scale, gate = self.modulation(pooled).chunk(3, -1)
        fused = queries + gate * (attended * (1 + scale) + shift)
        return fused.mT.unflatten(2, image.shape[2:])


@NECKS.register_module()
class SketchFusion(Neck):
    """DeepSketchCamo's equations 1 to 3: the prompt's dense map gives keys, values and the gate.

    It fuses the coarsest level and uses the dense map up; a map of hints takes its place.

    Args:
        add_prompt: also add the dense map to the result, through a projection that starts at 0.
    """

    reads_prompt = True

    def __init__(
        self,
        given: Shapes,
        heads: int = 8,
        head_width: int = 256,
        dropout: float = 0.1,
        add_prompt: bool = True,
    ) -> None:
        super().__init__()
        level, dense = _inputs(self, given)
        self.attention = GatedAttention(
            level.channels, dense.channels, dense.channels, heads, head_width, dropout
        )
        self.project = conv(dense.channels, level.channels, 1) if add_prompt else None
        for parameter in self.project.parameters() if self.project else ():
            nn.init.zeros_(parameter)
        assert given.prompt
        maps = dict(given.prompt.maps)
        hint = maps.pop(HINT, None)
        self.gives = given.changed_by(
            self, prompt=PromptShape(given.prompt.token_width, hint, maps)
        )

    def forward(self, flow: Flow) -> Flow:
        assert flow.prompt and flow.prompt.dense is not None
        dense, maps = flow.prompt.dense, dict(flow.prompt.maps)
        fused = self.attention(flow.features[-1], dense, dense, dense.mean((2, 3))[:, None])
        if self.project is not None:
            fused = fused + resize_to(self.project(dense), fused)
        hint = maps.pop(HINT, None)
        return flow.changed(
            features=[*flow.features[:-1], fused],
            prompt=PromptEmbedding(flow.prompt.tokens, hint, maps),
        )


@NECKS.register_module()
class UniFusion(Neck):
    """UniRef++'s block, with the image as its own reference: the prompt gives only the values.

    The coarsest level gives the keys, and its mean gives the gate and the one prompt token.
    """

    reads_prompt = True

    def __init__(
        self, given: Shapes, heads: int = 8, head_width: int = 256, dropout: float = 0.1
    ) -> None:
        super().__init__()
        level, dense = _inputs(self, given)
        self.attention = GatedAttention(
            level.channels, level.channels, dense.channels, heads, head_width, dropout
        )
        self.gives = given.changed_by(self, prompt=PromptShape(level.channels))

    def forward(self, flow: Flow) -> Flow:
        assert flow.prompt and flow.prompt.dense is not None
        image = flow.features[-1]
        pooled = image.mean((2, 3))[:, None]
        fused = self.attention(image, image, resize_to(flow.prompt.dense, image), F.silu(pooled))
        return flow.changed(features=[*flow.features[:-1], fused], prompt=PromptEmbedding(pooled))


def _inputs(neck: Neck, given: Shapes) -> tuple[Level, Level]:
    (level,) = given.coarsest(1, neck)
    if not (given.prompt and given.prompt.dense):
        raise given.refuse_prompt(neck, "a dense prompt map")
    return level, given.prompt.dense
