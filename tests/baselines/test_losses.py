"""Each loss and target against a direct transcription of its definition."""

import math
from itertools import permutations

import numpy as np
import pytest
import torch
from scipy import ndimage
from torch.nn import functional as F

from codbench.engine.config import load_config
from codbench.errors import CodbenchError
from codbench.models import Output
from codbench.models.losses.targets import Edge, GaussianSurround, UniformSurround
from codbench.models.losses.uncertainty import PrototypeSpreadLoss
from codbench.registry import LOSSES


def bce(logits, target):
    p = logits.sigmoid()
    return -(target * p.log() + (1 - target) * (1 - p).log())


def soft_iou(logits, target, weights=1.0, smooth=0):
    both = (weights * logits.sigmoid() * target).sum((2, 3))
    total = (weights * (logits.sigmoid() + target)).sum((2, 3))
    return (1 - (both + smooth) / (total - both + smooth)).mean()


def structure(logits, target, smooth=1):
    weights = 1 + 5 * (F.avg_pool2d(target, 31, 1, 15) - target).abs()
    return bce(logits, target).mean() + soft_iou(logits, target, weights, smooth)


def spread(prototypes):
    terms = []
    for image in prototypes[..., 0].mT:
        pairs = sum(torch.relu(3 - (a - b).norm()) ** 2 for a, b in permutations(image, 2))
        terms.append(pairs / 480 + 0.001 * image.norm(dim=1).mean())
    return sum(terms) / len(terms)


@pytest.fixture
def mask():
    mask = torch.zeros(2, 1, 40, 40, dtype=torch.float64)
    mask[0, :, 5:20, 8:30] = mask[1, :, 22:, :9] = 1
    return mask


def random_maps(*names):
    torch.manual_seed(0)
    return {name: 2 * torch.randn(2, 1, 40, 40, dtype=torch.float64) for name in names}


def total_loss(config, outputs, targets, progress=0.0):
    """The sum of a shipped config's losses, each map depicting the target that it is named for."""
    declared = {
        name: Output(depicts=stem if (stem := name.split("_")[0]) in targets else "mask")
        for name in outputs
    }
    losses = [
        LOSSES.build(each) for each in load_config(config)["model"]["losses"].values() if each
    ]
    for loss in losses:
        loss.bind(declared, config)
    return sum(loss(outputs, targets, progress) for loss in losses).item()


def test_suranet_adds_nine_structure_losses(mask):
    names = {
        "mask": ["coarse", "refined_1", "refined_2", "refined_3", "prediction"],
        "edge": ["edge"],
        "surround": ["surround_1", "surround_2", "surround_3"],
    }
    targets = {"mask": mask, "edge": mask.flip(2), "surround": 0.3 * mask.flip(3)}
    maps = random_maps(*(name for each in names.values() for name in each))
    expected = sum(structure(maps[name], targets[kind]) for kind in names for name in names[kind])
    assert total_loss("suranet-c-sae-paper", maps, targets) == pytest.approx(expected)


def test_pfnet(mask):
    maps = random_maps("position", "focus_1", "focus_2", "prediction")
    first, *focused = maps.values()
    expected = bce(first, mask).mean() + soft_iou(first, mask)
    expected += sum(2**step * structure(each, mask, 0) for step, each in enumerate(focused))
    assert total_loss("pfnet-paper", maps, {"mask": mask}) == pytest.approx(expected)


@pytest.mark.parametrize(("progress", "ramp"), [(0, 0), (1 / 3, 0.25), (1, 1)])
def test_zoomnet(mask, progress, ramp):
    maps = random_maps("prediction")
    p = maps["prediction"].sigmoid()
    expected = bce(maps["prediction"], mask).mean() + ramp * (4 * p * (1 - p)).mean()
    assert total_loss("zoomnet-paper", maps, {"mask": mask}, progress) == pytest.approx(expected)


def test_ugtr(mask):
    maps = random_maps("prediction", "sample")
    maps["prototypes"] = torch.randn(2, 4, 16, 1, dtype=torch.float64)
    expected = bce(maps["prediction"], mask).sum() + 0.5 * bce(maps["sample"], mask).sum()
    expected += 0.1 * F.kl_div(maps["sample"], mask, reduction="sum")
    expected += 0.1 * spread(maps["prototypes"])
    assert total_loss("ugtr-paper", maps, {"mask": mask}) == pytest.approx(
        expected.item(), abs=1e-6
    )


def test_equal_prototypes_have_a_finite_gradient():
    prototypes = torch.zeros(1, 4, 16, 1, requires_grad=True)
    value = PrototypeSpreadLoss(weight=1)({"prototypes": prototypes}, {}, 0.0)
    value.backward()
    assert value.item() == pytest.approx(240 * 9 / 480)
    assert prototypes.grad.isfinite().all()


def test_r2cnet(mask):
    maps = random_maps("prediction", "scale_1", "scale_2", "scale_3")
    final, *scales = (structure(each, mask) for each in maps.values())
    assert total_loss("r2cnet-paper", maps, {"mask": mask}) == pytest.approx(
        final + sum(scales) / 3
    )


@pytest.fixture
def disc():
    return np.hypot(*np.ogrid[-300:400, -450:550]) < 120


def test_gaussian_surround(disc):
    expected = ndimage.gaussian_filter(255.0 * disc, 50, mode="nearest") * ~disc
    assert np.abs(GaussianSurround(50)(disc) - expected).max() < 5  # Pillow blurs by three boxes


def test_uniform_surround(disc):
    expected = ~disc & (ndimage.distance_transform_edt(~disc) <= 50)
    assert np.array_equal(UniformSurround(50)(disc), 255 * expected)


def test_edge(disc):
    grown, shrunk = ndimage.maximum_filter(disc, 7), ndimage.minimum_filter(disc, 7)
    assert np.array_equal(Edge()(disc), 255 * (grown & ~shrunk))


@pytest.mark.parametrize("target", [Edge, GaussianSurround, UniformSurround])
def test_targets_of_empty_and_full_masks_are_empty(target):
    for mask in (np.zeros((9, 5), bool), np.ones((9, 5), bool), np.zeros((1, 1), bool)):
        result = target()(mask)
        assert (result.shape, result.dtype, result.any()) == (mask.shape, np.uint8, False)
    for size in (0, -1, math.nan):
        with pytest.raises(CodbenchError, match="must"):
            target(size)
