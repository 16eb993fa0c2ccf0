"""SINet's head."""

from torch import Tensor

from codbench.models.blocks.levels import common_width
from codbench.models.blocks.neighbour_decoder import NeighbourDecoder
from codbench.models.blocks.resize import resize_to
from codbench.models.contracts import PREDICTION, Flow, Shapes
from codbench.models.parts import Head
from codbench.registry import HEADS


@HEADS.register_module()
class PartialDecoderHead(Head):
    """One partial decoder, the forerunner of SINetV2's neighbour decoder."""

    def __init__(self, given: Shapes) -> None:
        super().__init__()
        self.decoder = NeighbourDecoder(common_width(given, self), len(given.levels), partial=True)

    def forward(self, flow: Flow) -> dict[str, Tensor]:
        return {PREDICTION: resize_to(self.decoder(flow.features)[0], flow.image, aligned=True)}
