import pytest
import torch
from torch import nn

from codbench.engine.checkpoint import read_checkpoint
from codbench.engine.config import load_config
from codbench.engine.feature_cache import FeatureCache
from codbench.engine.training import train
from codbench.models import Backbone
from codbench.models.backbones.timm import TimmBackbone


class Counting(Backbone):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.conv = nn.Conv2d(3, 8, 3)
        self.seen = torch.zeros(())
        self.requires_grad_(False).eval()

    def extract(self, images):
        self.seen += len(images)
        return [self.conv(images)]


IMAGES = torch.rand(3, 3, 16, 16)


def runs(backbone, folder, images=IMAGES, gigabytes=1):
    """How many images the encoder had to compute."""
    before = int(backbone.seen)
    with FeatureCache(gigabytes, folder).serving(backbone):
        (features,) = backbone(images)
    torch.testing.assert_close(features, backbone.conv(images))
    return int(backbone.seen) - before


def test_the_key_is_weights_precision_and_input(tmp_path):
    backbone = Counting()
    assert runs(backbone, tmp_path) == 3
    assert runs(Counting(), tmp_path, IMAGES.flip(0)) == 0
    changed = IMAGES.clone()
    changed[1, 0, 0, 0] += 1e-3
    assert runs(backbone, tmp_path, changed) == 1
    with torch.autocast("cpu"):
        assert runs(backbone, tmp_path) == 3
    backbone.conv.bias += 1
    assert runs(backbone, tmp_path) == 3


def test_a_trainable_encoder_bypasses_it(tmp_path):
    backbone = Counting()
    backbone.conv.bias.requires_grad_(True)
    assert [runs(backbone, tmp_path) for _ in range(2)] == [3, 3]
    assert not list(tmp_path.iterdir())


def test_the_size_limit_holds(tmp_path):
    runs(Counting(), tmp_path, torch.rand(20, 3, 16, 16), gigabytes=30_000 / 1e9)
    assert 10_000 < sum(path.stat().st_size for path in tmp_path.iterdir()) <= 30_000


def test_a_damaged_entry_is_made_again(tmp_path):
    runs(Counting(), tmp_path)
    entry = next(tmp_path.iterdir())
    entry.write_bytes(entry.read_bytes()[:200])
    assert [runs(Counting(), tmp_path) for _ in range(2)] == [1, 0]


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_each_view_is_encoded_once_and_a_warm_cache_changes_nothing(
    tiny_config, tmp_path, monkeypatch, precision
):
    encoded, extract = [], TimmBackbone.extract
    monkeypatch.setattr(
        TimmBackbone, "extract", lambda self, x: encoded.extend(x) or extract(self, x)
    )
    monkeypatch.setenv("CODBENCH_CACHE", str(tmp_path / "cache"))
    options = {
        "model.frozen": ["backbone"],
        "train_dataloader.views": 2,
        "runtime.precision": precision,
    }
    config = load_config(tiny_config, options)
    cold, warm = (read_checkpoint(train(config, None, tmp_path / run)).weights for run in "ab")
    assert len(encoded) == 2 * 12
    torch.testing.assert_close(cold, warm, rtol=0, atol=0)
