"""The plainest neck: a convolution on each level."""

from collections.abc import Sequence

from torch import nn

from codbench.errors import CodbenchError
from codbench.models.blocks.conv import conv_relu
from codbench.models.contracts import Flow, Level, Shapes
from codbench.models.parts import Neck
from codbench.registry import NECKS


@NECKS.register_module()
class ConvNeck(Neck):
    """Keeps the coarsest levels, one for each of `widths` (fine to coarse), at those widths."""

    def __init__(
        self,
        given: Shapes,
        widths: Sequence[int] = (64, 64, 64),
        kernel: int = 1,
        bias: bool = False,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        if not widths or kernel % 2 == 0:
            raise CodbenchError("ConvNeck needs one or more widths, and an odd kernel.")
        kept = list(zip(given.coarsest(len(widths), self), widths, strict=True))
        self.blocks = nn.ModuleList(
            conv_relu(level.channels, width, kernel, bias=bias) for level, width in kept
        )
        self.dropout = nn.Dropout2d(dropout)
        self.gives = given.changed_by(self, levels=[Level(w, level.stride) for level, w in kept])

    def forward(self, flow: Flow) -> Flow:
        kept = zip(self.blocks, flow.features[-len(self.blocks) :], strict=True)
        return flow.changed(features=[self.dropout(block(level)) for block, level in kept])
