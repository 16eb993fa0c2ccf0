"""SINetV2's texture enhancement."""

from torch import nn

from codbench.models.blocks.texture import TextureBlock
from codbench.models.contracts import Flow, Level, Shapes
from codbench.models.parts import Neck
from codbench.registry import NECKS


@NECKS.register_module()
class TextureNeck(Neck):
    """Keeps the coarsest `levels` levels, each through its own texture block."""

    def __init__(self, given: Shapes, levels: int = 3, width: int = 32) -> None:
        super().__init__()
        kept = given.coarsest(levels, self)
        self.blocks = nn.ModuleList(TextureBlock(level.channels, width) for level in kept)
        self.gives = given.changed_by(self, levels=[Level(width, level.stride) for level in kept])

    def forward(self, flow: Flow) -> Flow:
        kept = flow.features[-len(self.blocks) :]
        return flow.changed(features=[block(x) for block, x in zip(self.blocks, kept, strict=True)])
