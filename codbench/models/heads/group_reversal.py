"""SINetV2's head."""

from torch import Tensor, nn

from codbench.models.blocks.guidance import GuidanceStage
from codbench.models.blocks.neighbour_decoder import NeighbourDecoder
from codbench.models.blocks.resize import resize_to
from codbench.models.contracts import PREDICTION, Flow, Output, Shapes
from codbench.models.parts import Head
from codbench.registry import HEADS


@HEADS.register_module()
class GroupReversalHead(Head):
    """A coarse map from the neighbour decoder, refined level by level from the coarsest.

    Gives `coarse`, `refined_1`, `refined_2`, ... and the last refinement as the prediction.
    """

    def __init__(self, given: Shapes) -> None:
        super().__init__()
        widths = {level.channels for level in given.levels}
        if len(given.levels) < 2 or len(widths) > 1 or min(widths) % 4:
            raise given.refuse(self, "two or more levels of one width, a multiple of 4")
        (width,) = widths
        self.decoder = NeighbourDecoder(width, len(given.levels))
        self.stages = nn.ModuleList(GuidanceStage(width) for _ in given.levels)
        names = ["coarse", *(f"refined_{step}" for step in range(1, len(self.stages))), PREDICTION]
        self.outputs = dict.fromkeys(names, Output())

    def forward(self, flow: Flow) -> dict[str, Tensor]:
        maps = [self.decoder(flow.features)[0]]
        for stage, level in zip(self.stages, reversed(flow.features), strict=True):
            guide = resize_to(maps[-1], level)
            maps.append(guide + stage(level, 1 - guide.sigmoid()))
        return dict(zip(self.outputs, maps, strict=True))
