"""SAM's windowed attention with relative positions, without ever holding the whole score matrix."""

import torch
from segment_anything.modeling.image_encoder import (
    Attention,
    get_rel_pos,
    window_partition,
    window_unpartition,
)
from torch import Tensor, nn
from torch.nn import functional as F

SCORES_AT_ONCE = {"cpu": 2**21}  # so that a piece of the bias stays in the processor's cache
SCORES_AT_ONCE_ELSEWHERE = 2**28


class LeanAttention(nn.Module):
    """Takes over the tensors of a block's attention, and its windowing (0 for none)."""

    def __init__(self, attention: Attention, window: int) -> None:
        super().__init__()
        self.qkv, self.proj = attention.qkv, attention.proj
        self.rel_pos_h, self.rel_pos_w = attention.rel_pos_h, attention.rel_pos_w
        self.heads, self.window = attention.num_heads, window

    def forward(self, tokens: Tensor) -> Tensor:
        """(B, side, side, C) in and out."""
        if not self.window:
            return self.proj(self.attend(self.qkv(tokens)))
        # SAM pads with zeros before the projection, which makes each of them the bias.
        side = tokens.shape[1]
        padded_side = side + -side % self.window
        projected = self.qkv(tokens)
        padded = self.qkv.bias.to(projected).repeat(len(tokens), padded_side, padded_side, 1)
        padded[:, :side, :side] = projected
        windows, size = window_partition(padded, self.window)
        return self.proj(window_unpartition(self.attend(windows), self.window, size, (side, side)))

    def attend(self, qkv: Tensor) -> Tensor:
        batch, side = qkv.shape[:2]
        count = side * side
        split = qkv.view(batch, count, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        queries, keys, values = split.reshape(3, batch * self.heads, 1, count, -1)
        grid = queries.view(-1, side, side, queries.shape[-1])
        by_row = torch.einsum("nyxc,ykc->nyxk", grid, get_rel_pos(side, side, self.rel_pos_h))
        by_column = torch.einsum("nyxc,xkc->nyxk", grid, get_rel_pos(side, side, self.rel_pos_w))
        by_row = by_row.reshape(-1, 1, count, side, 1)
        by_column = by_column.reshape(-1, 1, count, 1, side)

        budget = SCORES_AT_ONCE.get(qkv.device.type, SCORES_AT_ONCE_ELSEWHERE)
        heads_at_once, queries_at_once = max(1, budget // count**2), max(1, budget // count)
        result = torch.empty_like(queries)
        for head in range(0, len(queries), heads_at_once):
            heads = slice(head, head + heads_at_once)
            for query in range(0, count, queries_at_once):
                piece = heads, slice(None), slice(query, query + queries_at_once)
                bias = (by_row[piece] + by_column[piece]).flatten(3)
                result[piece] = F.scaled_dot_product_attention(
                    queries[piece], keys[heads], values[heads], bias
                )
        return result.view(batch, self.heads, side, side, -1).permute(0, 2, 3, 1, 4).flatten(3)
