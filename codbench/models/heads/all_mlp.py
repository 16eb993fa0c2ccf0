"""SegFormer's head, as EVP uses it."""

from typing import Any

from torch import Tensor, nn
from torch.nn import functional as F

from codbench.models.blocks.conv import conv
from codbench.models.blocks.resize import resize_to
from codbench.models.contracts import PREDICTION, Flow, Shapes
from codbench.models.parts import Head
from codbench.registry import HEADS


@HEADS.register_module()
class AllMLPHead(Head):
    """Projects every level to `width`, and fuses their concatenation at the finest one."""

    def __init__(self, given: Shapes, width: int = 768, dropout: float = 0.1) -> None:
        super().__init__()
        given.coarsest(1, self)
        self.projections: Any = nn.ModuleList(
            nn.Linear(level.channels, width) for level in reversed(given.levels)
        )
        self.fuse = nn.Linear(len(given.levels) * width, width, bias=False)
        self.to_map = nn.Sequential(
            nn.BatchNorm2d(width), nn.ReLU(inplace=True), nn.Dropout2d(dropout), conv(width, 1, 1)
        )

    def forward(self, flow: Flow) -> dict[str, Tensor]:
        # Projecting, enlarging and fusing are all linear, so each level needs one product only,
        # at its own size, and the wide concatenation is never formed.
        shares = self.fuse.weight.chunk(len(flow.features), 1)
        terms = []
        for project, share, level in zip(
            self.projections, shares, flow.features[::-1], strict=True
        ):
            weight = (share @ project.weight)[..., None, None]
            terms.append(resize_to(F.conv2d(level, weight, share @ project.bias), flow.features[0]))
        return {PREDICTION: self.to_map(sum(terms))}
