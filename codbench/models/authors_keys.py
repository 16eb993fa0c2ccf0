"""The names that SINetV2's authors give its tensors, as ours."""

import re
from collections.abc import Mapping

from torch import Tensor

_SINETV2_RENAMES = (
    (r"^module\.", ""),
    (r"^resnet\.", "backbone.net."),
    *((rf"^rfb{level + 2}_1\.", f"necks.0.blocks.{level}.") for level in range(3)),
    (r"\.branch(\d)\.", r".branches.\1."),
    (r"\.conv_cat\.", ".merge."),
    (r"\.conv_res\.", ".shortcut."),
    (r"^NCD\.", "head.decoder."),
    (r"\.conv_upsample1\.", ".lift_features.0.block."),
    (r"\.conv_upsample2\.", ".lift_gated.0.block."),
    (r"\.conv_upsample3\.", ".lift_features.1.block."),
    (r"\.conv_upsample4\.", ".lift_gathered.0.block."),
    (r"\.conv_upsample5\.", ".lift_gathered.1.block."),
    (r"\.conv_concat2\.", ".gather.0."),
    (r"\.conv_concat3\.", ".gather.1."),
    (r"decoder\.conv4\.", "decoder.to_map.0."),
    (r"decoder\.conv5\.", "decoder.to_map.1."),
    *((rf"^RS{5 - step}\.", f"head.stages.{step}.") for step in range(3)),
    (r"\.weak_gra\.", ".blocks.0."),
    (r"\.medium_gra\.", ".blocks.1."),
    (r"\.strong_gra\.", ".blocks.2."),
    (r"^(head\.stages\..*)\.conv\.0\.", r"\1.update."),
)


def rename_authors_keys(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """An official SINetV2 state dict under our names. Any other comes back as it is."""
    if not any("NCD.conv_upsample1" in key for key in weights):
        return dict(weights)
    renamed = {}
    for key, tensor in weights.items():
        for pattern, replacement in _SINETV2_RENAMES:
            key = re.sub(pattern, replacement, key)
        if not key.startswith("backbone.net.fc."):
            renamed[key] = tensor
    return renamed
