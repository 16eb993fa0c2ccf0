"""SAM2-UNet's encoder."""

from torch import Tensor, nn

from codbench.models.backbones.sam2 import HieraBackbone
from codbench.registry import BACKBONES


@BACKBONES.register_module()
class AdaptedHieraBackbone(HieraBackbone):
    """SAM 2's trunk, frozen. Before each block, a small network of the tokens is added to them."""

    def __init__(
        self,
        variant: str = "hiera_tiny",
        input_size: int = 352,
        pretrained: bool | str = True,
        inner: int = 32,
    ) -> None:
        super().__init__(variant, input_size, pretrained)
        self.trunk.requires_grad_(False)
        self.adapters = nn.ModuleList(_Adapter(block.dim, inner) for block in self.trunk.blocks)
        # Hooks leave the trunk's tensors under the names that its weights have.
        for block, adapter in zip(self.trunk.blocks, self.adapters, strict=True):
            block.register_forward_pre_hook(adapter.before_block)


class _Adapter(nn.Sequential):
    def __init__(self, width: int, inner: int) -> None:
        super().__init__(nn.Linear(width, inner), nn.GELU(), nn.Linear(inner, width), nn.GELU())

    def before_block(self, block: nn.Module, inputs: tuple[Tensor]) -> Tensor:
        return inputs[0] + self(inputs[0])
