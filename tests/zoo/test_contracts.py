"""Every registered part passes the contract tests, and those tests catch the usual faults."""

import numpy as np
import pytest
import torch
from torch import nn

from codbench import registry
from codbench.data.sample import Photometric
from codbench.models import PREDICTION, Backbone, Head, Level, MapLoss, Neck
from codbench.testing import BrokenContract, NoHost, check_part, registered_parts
from codbench.testing.hosts import CNN

# The arguments that parts require, and the neighbours that no standard test model has.
SETTINGS = {
    "DinoV2Backbone": dict(input_size=56, backbone=dict(blocks=[0, 1])),
    "JoinedBackbone": dict(backbone=dict(backbones=[CNN, CNN])),
    "TimmBackbone": dict(backbone=dict(name="test_convnext")),
    "ZoomBackbone": dict(input_size=96, backbone=dict(backbone=CNN)),
    "SamBackbone": dict(backbone=dict(size=[32, 4, 2], adapters=True)),
    "RerunStages": dict(backbone=CNN, neck=dict(name=CNN["name"])),
}


@pytest.mark.parametrize("name", registered_parts("codbench"))
def test_part_keeps_its_contract(name):
    check_part(name, **SETTINGS.get(name, {}))


@pytest.mark.parametrize(
    "config",
    [
        dict(type="mmseg.UNet", base_channels=4),
        dict(type="mmseg.SwinTransformer", embed_dims=6),
        dict(type="mmseg.FPN", out_channels=8),
        *(dict(type=f"mmseg.{name}Head", channels=8) for name in ("UPer", "DM", "NL", "APC")),
        *(f"mmseg.{name}Loss" for name in ("CrossEntropy", "Dice", "Focal", "Lovasz", "Tversky")),
    ],
    ids=str,
)
def test_bridged_part_keeps_its_contract(config):
    pytest.importorskip("mmseg")
    check_part(config)


class WrongStride(Backbone):
    levels = (Level(3, 8),)

    def extract(self, images):
        return [images[..., ::4, ::4]]


class PlainNeck(Neck):
    def __init__(self, given):
        super().__init__()
        self.gives = given


class InPlace(PlainNeck):
    def forward(self, flow):
        return flow.changed(features=[each.mul_(2) for each in flow.features])


class MixesImages(PlainNeck):
    def forward(self, flow):
        return flow.changed(features=[each - each.mean(0) for each in flow.features])


class UnsavedTensor(PlainNeck):
    def __init__(self, given):
        super().__init__(given)
        self.shift = torch.randn(())

    def forward(self, flow):
        return flow.changed(features=[each + self.shift for each in flow.features])


class Detached(PlainNeck):
    def __init__(self, given):
        super().__init__(given)
        self.gain = nn.Parameter(torch.ones(()))

    def forward(self, flow):
        return flow.changed(features=[each * self.gain.item() for each in flow.features])


class UndeclaredOutput(Head):
    def forward(self, flow):
        return dict.fromkeys([PREDICTION, "edge"], flow.features[0][:, :1])


class SumCalledMean(MapLoss):
    def compare(self, logits, target, progress):
        return (logits.sigmoid() - target).square().sum()


class DividesByArea(MapLoss):
    def compare(self, logits, target, progress):
        return 1 - (logits.sigmoid() * target).sum() / target.sum()


class Inverted(MapLoss):
    def compare(self, logits, target, progress):
        return (logits.sigmoid() * target).mean()


class FloatTarget:
    def __call__(self, mask):
        return mask.astype(np.float32)


class OwnRandomness(Photometric):
    def __call__(self, sample, rng):
        np.random.default_rng().shuffle(sample.image)


@pytest.fixture
def register(monkeypatch):
    return lambda parts, part: monkeypatch.setitem(parts.module_dict, part.__name__, part)


@pytest.mark.parametrize(
    ("parts", "part", "fault"),
    [
        (registry.BACKBONES, WrongStride, "declares level 0 with 3 channels at stride 8"),
        (registry.NECKS, InPlace, "changes its input in place"),
        (registry.NECKS, MixesImages, "lets one image"),
        (registry.NECKS, UnsavedTensor, "computes something else after a checkpoint"),
        (registry.NECKS, Detached, "has weights to train, but no gradient"),
        (registry.HEADS, UndeclaredOutput, "declares the outputs"),
        (registry.LOSSES, SumCalledMean, 'says reduction="mean"'),
        (registry.LOSSES, DividesByArea, "or its gradient is not finite for empty masks"),
        (registry.LOSSES, Inverted, "prefers the opposite"),
        (registry.TARGETS, FloatTarget, "must give a uint8 map"),
        (registry.TRANSFORMS, OwnRandomness, "must draw its random numbers from `rng`"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_faulty_part_is_caught(register, parts, part, fault):
    register(parts, part)
    with pytest.raises(BrokenContract, match=f"^{part.__name__} {fault}"):
        check_part(part.__name__)


def test_a_part_that_needs_arguments_is_tried_in_its_example(register):
    class Scaled(PlainNeck):
        def __init__(self, given, gain):
            super().__init__(given)
            self.gain = gain

        def forward(self, flow):
            return flow.changed(features=[each * self.gain for each in flow.features])

    register(registry.NECKS, Scaled)
    with pytest.raises(NoHost, match=r"'gain'.*give the class an `example`"):
        check_part("Scaled")
    Scaled.example = dict(neck=dict(type="Scaled", gain=2))
    check_part("Scaled")


def test_the_command_reports_each_part_and_fails_if_one_does(register, cli):
    register(registry.LOSSES, Inverted)
    outcome = cli("check-parts", "Inverted", "BCELoss", status=1)
    assert outcome.out.startswith("Inverted: FAILED.") and "BCELoss: passed" in outcome.out
    assert "1 of 2 parts failed" in outcome.err
