"""SINet's search half, and the second run of the backbone's last stages that follows it."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from codbench.errors import CodbenchError
from codbench.models.backbones.timm import TimmBackbone
from codbench.models.blocks.neighbour_decoder import NeighbourDecoder
from codbench.models.blocks.resize import resize_to
from codbench.models.blocks.texture import TextureBlock
from codbench.models.contracts import Flow, Output, Shapes
from codbench.models.parts import Neck
from codbench.models.weights import load_exactly
from codbench.registry import NECKS

BLUR = 31


@NECKS.register_module()
class SearchNeck(Neck):
    """Finds the object roughly, as the output `search`, and gates a level by the blurred map.

    Gives the three coarsest levels, the finest of them gated. Finer levels add detail to the map.
    """

    def __init__(self, given: Shapes, width: int = 32) -> None:
        super().__init__()
        given.coarsest(4, self)
        channels = [level.channels for level in given.levels]
        self.detail = TextureBlock(sum(channels[:-3]), width)
        self.blocks = nn.ModuleList(TextureBlock(sum(channels[-n:]), width) for n in (1, 2, 3))
        self.decoder = NeighbourDecoder(width, 3, partial=True, details=width)
        self.blur = nn.Parameter(_gaussian_kernel()[None, None])
        self.gives = given.changed_by(self, levels=given.levels[-3:], outputs={"search": Output()})

    def forward(self, flow: Flow) -> Flow:
        *shallow, fine, middle, coarse = flow.features
        stacks = [coarse]
        for level in (middle, fine):
            stacks.append(torch.cat([level, resize_to(stacks[-1], level, aligned=True)], 1))
        textures = [block(stack) for block, stack in zip(self.blocks, stacks, strict=True)]
        search, _ = self.decoder(textures[::-1], self.detail(_pooled(shallow, fine)))
        return flow.changed(
            features=[fine * self.attention(search.sigmoid()), middle, coarse],
            outputs={"search": resize_to(search, flow.image, aligned=True)},
        )

    def attention(self, found: Tensor) -> Tensor:
        blurred = F.conv2d(found, self.blur, padding=BLUR // 2)
        low, high = blurred.amin((2, 3), keepdim=True), blurred.amax((2, 3), keepdim=True)
        return torch.maximum((blurred - low) / (high - low + 1e-8), found)


@NECKS.register_module()
class RerunStages(Neck):
    """Computes the two coarsest levels again from the one before, by a ResNet's last two stages.

    Args:
        name: the timm ResNet that the stages, and their starting weights, are copied from.
    """

    def __init__(
        self, given: Shapes, name: str = "resnet50", pretrained: bool | str = True
    ) -> None:
        super().__init__()
        self.label = f"RerunStages({name})"
        self.name, self.pretrained = name, pretrained
        start = given.coarsest(3, self)[0]
        resnet = TimmBackbone(name, pretrained=False)
        self.stages = _last_stages(resnet)
        if start != (needed := resnet.levels[-3]):
            needs = (
                f"{needed.channels} channels at stride {needed.stride} in the last level but two"
            )
            raise given.refuse(self, needs)
        self.gives = given.changed_by(self, levels=[*given.levels[:-2], *resnet.levels[-2:]])

    def load_pretrained(self) -> None:
        if self.pretrained:
            resnet = TimmBackbone(self.name, pretrained=self.pretrained)
            resnet.load_pretrained()
            load_exactly(self.stages, _last_stages(resnet).state_dict(), self.name)

    def forward(self, flow: Flow) -> Flow:
        features = list(flow.features[:-2])
        for stage in self.stages:
            features.append(stage(features[-1]))
        return flow.changed(features=features)


def _last_stages(resnet: TimmBackbone) -> nn.ModuleList:
    if not hasattr(resnet.net, "layer4"):
        raise CodbenchError(f"RerunStages copies a ResNet's stages, and {resnet.label} has none.")
    return nn.ModuleList([resnet.net.layer3, resnet.net.layer4])


def _pooled(shallow: list[Tensor], like: Tensor) -> Tensor:
    """The shallow levels side by side at the size of `like`. A stem is pooled as in a ResNet."""
    stack = shallow[0]
    for finer, level in pairwise(shallow):
        if finer.shape[-1] > level.shape[-1]:
            stack = F.max_pool2d(stack, 3, stride=2, padding=1)
        stack = torch.cat([resize_to(stack, level), level], 1)
    return F.adaptive_max_pool2d(stack, like.shape[-2:])


def _gaussian_kernel() -> Tensor:
    reach = 4 + 4.5 / BLUR
    masses = torch.special.ndtr(torch.linspace(-reach, reach, BLUR + 1, dtype=torch.float64)).diff()
    kernel = masses.outer(masses).sqrt()
    return (kernel / kernel.sum()).float()
