"""SegFormer's Mix Transformer, plain or frozen under EVP's adapters."""

from typing import Any

from torch import Tensor, nn

from codbench.errors import CodbenchError, suggest
from codbench.models.blocks.adapters import Adapters, high_pass
from codbench.models.contracts import Level, Mismatch
from codbench.models.parts import Backbone
from codbench.models.weights import fetching, load_exactly
from codbench.registry import BACKBONES

DEPTHS = {
    "b0": (2, 2, 2, 2),
    "b1": (2, 2, 2, 2),
    "b2": (3, 4, 6, 3),
    "b3": (3, 4, 18, 3),
    "b4": (3, 8, 27, 3),
    "b5": (3, 6, 40, 3),
}
SMALLEST_INPUT = 32  # the first stage's attention pools 8 x 8 positions


@BACKBONES.register_module()
class MiTBackbone(Backbone):
    """Four stages, at strides 4 to 32.

    Args:
        size: "b0" to "b5".
        pretrained: True for the Hub's nvidia/mit-<size>, or another repository or a folder.
        adapters: freeze the encoder, and add EVP's prompts to the tokens before each block.
    """

    def __init__(
        self,
        size: str = "b0",
        input_size: int = 352,
        pretrained: bool | str = True,
        adapters: bool = False,
    ) -> None:
        from transformers import SegformerConfig, SegformerModel

        super().__init__()
        self.label = f"MiTBackbone({size})"
        if size not in DEPTHS:
            raise CodbenchError(f"There is no MiT of size {size}. {suggest(size, DEPTHS)}")
        if input_size < SMALLEST_INPUT:
            raise Mismatch(f"{self.label} needs an input_size of {SMALLEST_INPUT} or more.")
        self.pretrained = f"nvidia/mit-{size}" if pretrained is True else pretrained
        widths = [32, 64, 160, 256] if size == "b0" else [64, 128, 320, 512]
        config = SegformerConfig(hidden_sizes=widths, depths=list(DEPTHS[size]))
        self.stages: Any = SegformerModel(config).stages
        self.levels = tuple(map(Level, widths, (4, 8, 16, 32)))
        self.prompts: Any = None
        if adapters:
            self.stages.requires_grad_(False)
            inputs = [3, *(width // 4 for width in widths[:-1])]
            self.prompts = nn.ModuleList(
                map(StagePrompts, inputs, widths, DEPTHS[size], config.strides)
            )

    def load_pretrained(self) -> None:
        from transformers import SegformerModel

        if self.pretrained:
            with fetching(self.pretrained):
                trained, report = SegformerModel.from_pretrained(
                    self.pretrained, output_loading_info=True
                )
            # transformers fills in what a file lacks with random values.
            found = {
                key.removeprefix("stages."): tensor
                for key, tensor in trained.state_dict().items()
                if key not in report["missing_keys"]
            }
            load_exactly(self.stages, found, self.pretrained)

    def extract(self, images: Tensor) -> list[Tensor]:
        features = [self.normalise(images)]
        if self.prompts is None:
            for stage in self.stages:
                features.append(stage(features[-1]))
            return features[1:]
        detail = high_pass(features[0])
        for stage, prompts in zip(self.stages, self.prompts, strict=True):
            tokens, height, width = stage.patch_embeddings(features[-1])
            detail, cue = prompts(detail, tokens)
            for index, block in enumerate(stage.blocks):
                tokens = block(tokens + prompts.adapters(cue, index), height, width)
            features.append(stage.layer_norm(tokens).mT.unflatten(2, (height, width)))
        return features[1:]


class StagePrompts(nn.Module):
    """One stage's adapters, and its step in the embedding of the high-pass image."""

    def __init__(self, inputs: int, width: int, depth: int, stride: int) -> None:
        super().__init__()
        self.embed = nn.Conv2d(inputs, width // 4, 2 * stride - 1, stride, padding=stride - 1)
        self.norm = nn.LayerNorm(width // 4)
        self.adapters = Adapters(width, width // 4, depth)

    def forward(self, detail: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Gives the detail (B, width / 4, h, w) for the next stage, and this stage's cue."""
        embedded = self.norm(self.embed(detail).permute(0, 2, 3, 1))
        return embedded.permute(0, 3, 1, 2), self.adapters.cue(tokens, embedded.flatten(1, 2))
