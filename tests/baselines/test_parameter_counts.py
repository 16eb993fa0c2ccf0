"""Against the counts of the authors' modules, less the layers that those never use."""

import pytest
import torch

from codbench.engine.config import load_config
from codbench.registry import MODELS

CLASSIFIER = 2_049_000


@pytest.mark.parametrize(
    ("config", "total", "unused", "pretrained", "added"),
    [
        ("sinetv2-paper", 26_975_642, CLASSIFIER, ["backbone"], 1_257_290),
        ("suranet-c-paper", 31_607_301, 770_536, ["backbone"], 3_018_173),
        ("suranet-r-paper", 28_959_205, CLASSIFIER, ["backbone"], 3_402_173),
        ("sinet-paper", 48_946_851, 0, ["backbone", "necks.1"], 3_375_715),
        ("pfnet-paper", 46_497_804, 0, ["backbone"], 22_989_772),
        ("zoomnet-paper", 32_381_520, 0, ["backbone.trunk"], 8_873_488),
        ("ugtr-paper", 48_867_826, 16 * 512, ["backbone"], 25_236_018 - 16 * 512),
        ("evp-paper", 64_544_273, 0, ["backbone.stages"], 3_701_585),
        ("r2cnet-paper", 27_147_294, CLASSIFIER, ["backbone"], 1_590_262),
        ("sam2-unet-paper", 216_529_891, 110_848, ["backbone.trunk"], 4_380_595 - 110_848),
    ],
)
def test_parameter_counts(config, total, unused, pretrained, added):
    with torch.device("meta"):
        model = MODELS.build(load_config(config)["model"])

    def count(name):
        return sum(each.numel() for each in model.get_submodule(name).parameters())

    assert count("") == total - unused
    assert count("") - sum(map(count, pretrained)) == added
    if config in ("evp-paper", "sam2-unet-paper"):
        assert sum(each.numel() for each in model.parameters() if each.requires_grad) == added
