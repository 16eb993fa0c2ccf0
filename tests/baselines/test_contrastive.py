import pytest
import torch
from torch.nn import functional as F

from codbench.errors import CodbenchError
from codbench.models.blocks.triplet_counts import count_active, count_with_torch
from codbench.models.blocks.triplets import mean_active_hinges
from codbench.models.losses.contrastive import SurroundContrastiveLoss, three_regions


def brute_force(surround, background, inside, margin=0.2):
    def distances(first, second):
        return ((first[:, None] - second[None]).square().sum(2) + 1e-16).sqrt()

    near, far = distances(surround, background), distances(surround, inside)
    hinges = torch.relu(near[:, :, None] - far[:, None, :] + margin)
    return hinges.sum() / (hinges > 0).sum().clamp(min=1)


def whole_loss(features, targets, sampling):
    inside = (targets["mask"] > 0.5).double()
    around = (targets["surround"] >= targets["surround"].mean((2, 3), keepdim=True)).double()
    regions = [around, (1 - inside) * (1 - around), inside]
    total = 0
    for level, cell in zip(features.values(), [1] if sampling == "high_layer" else [1, 2, 4]):  # noqa: B905
        offsets = range(cell if sampling == "scct" else 1)
        points = torch.cat([level[..., y::cell, x::cell] for y in offsets for x in offsets], 1)
        members = [
            F.interpolate(each, level.shape[2:], mode="bilinear")[:, 0, ::cell, ::cell] > 0
            for each in regions
        ]
        for image, each in enumerate(points):
            total = total + brute_force(*(each[:, member[image]].T for member in members))
    return 0.1 * total


def make_targets(side=96):
    """Two boxes, each in a frame, and an image without an object."""
    mask, surround = torch.zeros(2, 3, 1, side, side)
    for image, (top, left) in enumerate([(24, 39), (40, 17)]):
        surround[image, :, top - 16 : top + 46, left - 16 : left + 46] = 0.4
        mask[image, :, top : top + 32, left : left + 32] = 1
    return {"mask": mask, "surround": surround * (1 - mask)}


def make_features(sides=(6, 12, 24), dtype=torch.float32, offset=0.0):
    generator = torch.Generator().manual_seed(0)
    return {
        f"fusion_{number}": (torch.randn(3, 8, side, side, generator=generator) + offset)
        .to(dtype)
        .requires_grad_()
        for number, side in enumerate(sides, 1)
    }


def gradient(value, tensors):
    parts = torch.autograd.grad(value, list(tensors), materialize_grads=True)
    return torch.cat([each.flatten().double() for each in parts])


@pytest.mark.parametrize("offset", [0, 100])
@pytest.mark.parametrize("sampling", ["scct", "subsample", "high_layer"])
def test_value_and_gradient_match_the_brute_force(sampling, offset):
    targets = make_targets()
    single, double = (make_features(dtype=t, offset=offset) for t in (torch.float32, torch.float64))
    ours = SurroundContrastiveLoss(sampling=sampling)(single, targets, 0.0)
    exact = whole_loss(double, targets, sampling)
    assert exact > 0.1
    assert ours.item() == pytest.approx(exact.item(), abs=1e-5)
    assert (gradient(ours, single.values()) - gradient(exact, double.values())).abs().max() < 1e-5


@pytest.mark.parametrize("seed", range(20))
def test_overlapping_roles_and_repeated_points(seed):
    torch.manual_seed(seed)
    count = 2 + 3 * seed
    points = torch.randn(count, 5, dtype=torch.float64)[torch.randint(count, (count,))]
    points.requires_grad_()
    roles = torch.rand(3, count) < 0.5
    (ours,) = mean_active_hinges(points[None, None], roles[None, :, None], 0.3)
    exact = brute_force(*(points[role] for role in roles), 0.3)
    torch.testing.assert_close(ours, exact)
    torch.testing.assert_close(gradient(3 * ours, [points]), gradient(3 * exact, [points]))


@pytest.mark.parametrize("count", [count_active, count_with_torch])
@pytest.mark.parametrize("negatives", [1, 2, 3, 7, 8, 9, 20])
def test_counts_with_ties(count, negatives):
    torch.manual_seed(negatives)
    distances = torch.randint(6, (4, 20)).float()
    near, far = torch.randperm(20)[:11], torch.randperm(20)[:negatives]
    active = distances[:, None, far] < distances[:, near, None] + 1
    expected = torch.zeros(4, 20)
    expected[:, near] += active.sum(2)
    expected[:, far] -= active.sum(1)
    weights, total = count(distances, near, far, 1.0)
    assert torch.equal(weights, expected)
    assert total == active.sum()


@pytest.mark.parametrize("mask", [0.0, 1.0])
def test_an_empty_region_gives_zero_and_a_zero_gradient(mask):
    features = make_features()
    targets = {"mask": torch.full((3, 1, 96, 96), mask), "surround": torch.zeros(3, 1, 96, 96)}
    value = SurroundContrastiveLoss()(features, targets, 0.0)
    assert value == 0
    assert not any(each.any() for each in torch.autograd.grad(value, list(features.values())))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_mixed_precision_changes_nothing_but_the_features(dtype):
    low = {name: 300 * each for name, each in make_features(dtype=dtype).items()}
    loss, targets = SurroundContrastiveLoss(), make_targets()
    with torch.autocast("cpu", dtype):
        value = loss(low, targets, 0.0)
    assert value == loss({name: each.float() for name, each in low.items()}, targets, 0.0)
    assert gradient(value, low.values()).isfinite().all()


def test_equal_features_cost_the_margin():
    features = {name: 0 * each + 7 for name, each in make_features().items()}
    value = SurroundContrastiveLoss()(features, make_targets(), 0.0)
    assert value.item() == pytest.approx(0.1 * 0.2 * 3 * 2)  # three levels of two images
    assert not gradient(value, features.values()).any()


@pytest.mark.parametrize("sides", [(7, 13, 25), (6, 6, 6)])
def test_odd_sizes_and_a_transformers_levels(sides):
    features = make_features(sides)
    value = SurroundContrastiveLoss()(features, make_targets(), 0.0)
    assert value > 0
    assert all(each.any() for each in torch.autograd.grad(value, list(features.values())))


def test_label_noise_does_not_reach_the_regions():
    clean, noisy = make_targets(), make_targets()
    for target in noisy.values():
        target[:2, :, 2, 5] = 1
        target[:2, :, 50, 45] = 0
    assert torch.equal(three_regions(**noisy), three_regions(**clean))


def test_a_misspelt_sampling():
    with pytest.raises(CodbenchError, match="Did you mean high_layer"):
        SurroundContrastiveLoss(sampling="HighLayer")
