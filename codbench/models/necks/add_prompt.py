"""The simplest way to give a prompt to a model that was designed without one."""

from torch import nn

from codbench.models.blocks.conv import conv
from codbench.models.blocks.resize import resize_to
from codbench.models.contracts import Flow, Shapes
from codbench.models.parts import Neck
from codbench.registry import NECKS


@NECKS.register_module()
class AddPrompt(Neck):
    """Adds a projection of the prompt's dense map to every level."""

    reads_prompt = True

    def __init__(self, given: Shapes) -> None:
        super().__init__()
        given.coarsest(1, self)
        if not (given.prompt and given.prompt.dense):
            raise given.refuse_prompt(self, "a dense prompt map")
        width = given.prompt.dense.channels
        self.projections = nn.ModuleList(conv(width, level.channels, 1) for level in given.levels)
        self.gives = given

    def forward(self, flow: Flow) -> Flow:
        assert flow.prompt and flow.prompt.dense is not None
        dense = flow.prompt.dense
        return flow.changed(
            features=[
                level + project(resize_to(dense, level))
                for project, level in zip(self.projections, flow.features, strict=True)
            ]
        )
