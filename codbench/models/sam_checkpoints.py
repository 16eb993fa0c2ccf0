"""Where the weights of SAM and SAM 2.1 come from, and their names in our modules."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from torch import Tensor, nn

from codbench.errors import CodbenchError, suggest
from codbench.models.contracts import Level, Shapes
from codbench.models.weights import fetching, load_exactly, read_weights

WIDTH = 256  # of the image embedding and the tokens, in every variant
STRIDE = 16

# The maps of a prompt embedding that SamHead understands.
PRIOR = "prior"  # logits to add to the mask's
AMBIGUOUS = "ambiguous"  # (N, 1, 1, 1): 1 where the prompt could mean a part or the whole

REPOSITORIES = {
    "vit_b": "facebook/sam-vit-base",
    "vit_l": "facebook/sam-vit-large",
    "vit_h": "facebook/sam-vit-huge",
    "hiera_tiny": "facebook/sam2.1-hiera-tiny",
    "hiera_small": "facebook/sam2.1-hiera-small",
    "hiera_base_plus": "facebook/sam2.1-hiera-base-plus",
    "hiera_large": "facebook/sam2.1-hiera-large",
}

# From the Hub's names to those of segment-anything and timm, in order.
_RENAMES = (
    (r"^vision_encoder\.backbone\.(.*)mlp\.proj_in", r"trunk.\1mlp.fc1"),
    (r"^vision_encoder\.backbone\.(.*)mlp\.proj_out", r"trunk.\1mlp.fc2"),
    (r"^vision_encoder\.backbone\.", "trunk."),
    (r"^vision_encoder\.neck\.convs\.", "pyramid.laterals."),
    (r"^mask_decoder\.conv_s(\d)", r"pyramid.skips.\1"),
    (r"^no_memory_embedding", "pyramid.no_memory"),
    (r"^vision_encoder\.layers\.", "image_encoder.blocks."),
    (r"^vision_encoder\.", "image_encoder."),
    (r"\.patch_embed\.projection\.", ".patch_embed.proj."),
    (r"\.layer_norm(?=\d|_final)", ".norm"),
    (r"\.mask_embed\.", ".mask_downscaling."),
    *(
        (rf"\.neck\.{name}\.", f".neck.{at}.")
        for at, name in enumerate(["conv1", "norm1", "conv2", "norm2"])
    ),
    *(
        (rf"\.mask_downscaling\.{name}\.", f".mask_downscaling.{at}.")
        for name, at in dict(conv1=0, norm1=1, conv2=3, norm2=4, conv3=6).items()
    ),
    *(
        (rf"\.upscale_{name}\.", f".output_upscaling.{at}.")
        for name, at in dict(conv1=0, layer_norm=1, conv2=3).items()
    ),
    (r"\.point_embed\.", ".point_embeddings."),
    (r"^shared_image_embedding\..*", "prompt_encoder.pe_layer.positional_encoding_gaussian_matrix"),
    (r"\.o_proj\.", ".out_proj."),
    (r"\.mlp\.proj_in\.", ".mlp.lin1."),
    (r"\.mlp\.proj_out\.", ".mlp.lin2."),
    (r"(_head|_mlps\.\d)\.layers\.0\.", r"\1.layers.1."),
    (r"\.proj_in\.", ".layers.0."),
    (r"\.proj_out\.", ".layers.2."),
)
_UNUSED = ("prompt_encoder.shared_embedding.", "mask_decoder.pred_obj_score_head.")


@dataclass(frozen=True)
class SamCheckpoint:
    """`pretrained` is True for the Hub's weights, False for none, or the path of a file."""

    variant: str = "vit_b"
    pretrained: bool | str = True

    @classmethod
    def among(
        cls, variants: Collection[str], variant: str, pretrained: bool | str
    ) -> "SamCheckpoint":
        if variant not in variants:
            raise CodbenchError(f"There is no variant {variant}. {suggest(variant, variants)}")
        return cls(variant, pretrained)

    @classmethod
    def of(cls, given: Shapes, pretrained: bool | str) -> "SamCheckpoint":
        """The backbone's, since only parts that were trained together understand each other."""
        found = [level.checkpoint for level in given.levels if isinstance(level, SamEmbedding)]
        checkpoint = found[0] if found else cls()
        return checkpoint if pretrained is True else replace(checkpoint, pretrained=pretrained)

    @property
    def is_sam2(self) -> bool:
        return self.variant.startswith("hiera")

    def load(self, modules: dict[str, nn.Module]) -> None:
        """Give each module the tensors whose names start with its key."""
        if not self.pretrained:
            return
        source = REPOSITORIES[self.variant] if self.pretrained is True else self.pretrained
        weights = self._read(source)
        for name, module in modules.items():
            own = {
                key.removeprefix(f"{name}."): tensor
                for key, tensor in weights.items()
                if key.startswith(f"{name}.")
            }
            load_exactly(module, own, source)

    def _read(self, source: str) -> dict[str, Tensor]:
        from huggingface_hub import hf_hub_download

        if self.pretrained is True:
            with fetching(source):
                source = hf_hub_download(source, "model.safetensors")
        weights = read_weights(Path(source).expanduser())
        if not any(key.startswith("vision_encoder.") for key in weights):
            return weights  # Meta's own file
        renamed = {
            _rename(key): each for key, each in weights.items() if not key.startswith(_UNUSED)
        }
        for at, row in enumerate(renamed.pop("prompt_encoder.point_embeddings.weight", ())):
            renamed[f"prompt_encoder.point_embeddings.{at}.weight"] = row[None]
        return renamed


@dataclass(frozen=True)
class SamEmbedding(Level):
    """The level that SAM's decoder reads. It tells the later parts which weights are theirs."""

    checkpoint: SamCheckpoint


def _rename(key: str) -> str:
    for pattern, replacement in _RENAMES:
        key = re.sub(pattern, replacement, key)
    return key
