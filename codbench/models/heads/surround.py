"""SurANet's head."""

import torch
from torch import Tensor, nn

from codbench.errors import CodbenchError, suggest
from codbench.models.blocks.conv import ConvNorm
from codbench.models.blocks.guidance import GuidanceStage
from codbench.models.blocks.neighbour_decoder import NeighbourDecoder, map_layers
from codbench.models.blocks.resize import resize_to
from codbench.models.contracts import Flow, Output, Shapes
from codbench.models.heads.group_reversal import GroupReversalHead
from codbench.registry import HEADS

ENHANCERS = ("fusion", "texture", "none")


@HEADS.register_module()
class SurroundHead(GroupReversalHead):
    """SINetV2's head, with a decoder of the object's surround that each refinement subtracts.

    For every level but the coarsest, counted from coarse to fine, it also gives the map
    `surround_N` and the features `fusion_N` that the enhancer reads there.

    Args:
        enhancer: what the refinement reads. "fusion" joins the texture features with those of a
            third decoder, which gives `edge`. With "none", the surround is only a second task.
    """

    def __init__(self, given: Shapes, enhancer: str = "fusion") -> None:
        super().__init__(given)
        if enhancer not in ENHANCERS:
            raise CodbenchError(f"There is no enhancer {enhancer}. {suggest(enhancer, ENHANCERS)}")
        self.enhancer = enhancer
        self.map_names = list(self.outputs)
        width, count = given.levels[0].channels, len(given.levels)
        steps = range(1, count)
        outputs = {**self.outputs, **{f"surround_{n}": Output(depicts="surround") for n in steps}}
        outputs |= {f"fusion_{n}": Output(width, depicts=None) for n in steps}

        self.surround_decoder = NeighbourDecoder(width, count)
        self.surround_maps = nn.ModuleList(map_layers(width * n) for n in range(2, count))
        if enhancer != "none":
            self.surround_stages = nn.ModuleList(GuidanceStage(width) for _ in range(count))
        if enhancer == "fusion":
            self.edge_decoder = NeighbourDecoder(width, count)
            self.edge_features = nn.ModuleList(ConvNorm(width * (n + 1), width) for n in steps)
            self.fuse_object = nn.ModuleList(ConvNorm(2 * width, width) for _ in steps)
            self.fuse_surround = nn.ModuleList(ConvNorm(2 * width, width) for _ in steps)
            outputs["edge"] = Output(depicts="edge")
        self.outputs = outputs

    def forward(self, flow: Flow) -> dict[str, Tensor]:
        finest, gathered = self.surround_decoder(flow.features)
        surrounds = [to_map(x) for to_map, x in zip(self.surround_maps, gathered, strict=False)]
        surrounds.append(finest)
        outputs = _numbered("surround", surrounds)

        for_object, for_surround = list(flow.features[::-1]), list(flow.features[::-1])
        if self.enhancer == "fusion":
            outputs["edge"], gathered = self.edge_decoder(flow.features)
            for step, edges in enumerate(gathered):
                both = torch.cat([for_object[step + 1], self.edge_features[step](edges)], 1)
                for_object[step + 1] = self.fuse_object[step](both)
                for_surround[step + 1] = self.fuse_surround[step](both)

        maps = [self.decoder(flow.features)[0]]
        for step, surround in enumerate([resize_to(finest, for_object[0]), *surrounds]):
            guide = resize_to(maps[-1], surround)
            refined = guide + self.stages[step](for_object[step], 1 - guide.sigmoid())
            if self.enhancer != "none":
                around = self.surround_stages[step](for_surround[step], surround.sigmoid())
                refined = refined - around
            maps.append(refined)
        outputs |= _numbered("fusion", for_surround[1:])
        return dict(zip(self.map_names, maps, strict=True)) | outputs


def _numbered(name: str, tensors: list[Tensor]) -> dict[str, Tensor]:
    return {f"{name}_{number}": each for number, each in enumerate(tensors, 1)}
