"""SurANet's contrastive loss at the paper's size, beside the form that builds every triple."""

import argparse
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional as F

from codbench.geometry import InputFrame
from codbench.io.layouts import find_standard_split
from codbench.models.losses.contrastive import SurroundContrastiveLoss, three_regions
from codbench.models.losses.targets import GaussianSurround

SIDE, BATCH, WIDTH, STRIDES, REPEATS = 352, 18, 32, (16, 8, 4), 3


def by_differences(first, second):
    return ((first[:, None] - second).square().sum(2) + 1e-16).sqrt()


def brute_force(distances, features, targets, progress):
    """The loss as it is defined, with the cube of each image's triples."""
    regions, total = three_regions(**targets), 0
    for level, cell in zip(features.values(), (1, 2, 4), strict=True):
        members = F.interpolate(regions, level.shape[2:], mode="bilinear")[..., ::cell, ::cell] > 0
        folded = F.pixel_unshuffle(level, cell).flatten(2).mT.contiguous()
        for points, roles in zip(folded, members.flatten(2), strict=True):
            surround, background, inside = (points[each] for each in roles)
            near, far = distances(surround, background) + 0.2, distances(surround, inside)
            hinges = torch.relu(near[:, :, None] - far[:, None, :])
            total = total + hinges.sum() / hinges.count_nonzero().clamp(min=1)
    return 0.1 * total


def real_targets(pairs) -> dict[str, torch.Tensor]:
    masks = [pair.upright_mask() for pair in pairs]
    maps = {"mask": [m * np.uint8(255) for m in masks], "surround": map(GaussianSurround(), masks)}
    return {
        name: torch.from_numpy(np.stack([*map(InputFrame(SIDE).place, each)]))[:, None] / 255
        for name, each in maps.items()
    }


def step(loss, features, targets):
    start = time.perf_counter()
    value = loss(features, targets, 0.0)
    gradients = torch.autograd.grad(value, list(features.values()))
    return time.perf_counter() - start, value.item(), torch.cat([g.flatten() for g in gradients])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    split = find_standard_split(parser.parse_args().data, "train")
    if split is None:
        parser.error("--data holds no training set")
    targets = real_targets(split.pairs[:: max(1, len(split) // BATCH)][:BATCH])
    count = len(targets["mask"])
    torch.manual_seed(0)
    features = {
        f"fusion_{number}": torch.randn(count, WIDTH, SIDE // stride, SIDE // stride)
        .contiguous(memory_format=torch.channels_last)
        .requires_grad_()
        for number, stride in enumerate(STRIDES, 1)
    }
    ours = SurroundContrastiveLoss()
    losses = {
        "codbench": ours,
        "Brute force": partial(brute_force, by_differences),
        "Brute force, distances by matrix product": partial(brute_force, torch.cdist),
    }
    runs = [[step(loss, features, targets) for loss in losses.values()] for _ in range(REPEATS)]
    best = [min(each, key=lambda run: run[0]) for each in zip(*runs, strict=True)]
    _, members = ours.sample(features["fusion_1"], three_regions(**targets), 1)
    triples = members.sum((2, 3)).prod(1).float().mean()

    print(
        f"Forward and backward on {count} training masks at {SIDE} px: three levels, "
        f"{triples / 1e6:.1f} million triples for each image and level. Best of {REPEATS}.\n"
    )
    print("| Form | ms | Times codbench (target: 10) | Value off by | Gradient off by |")
    print("|---|---|---|---|---|")
    fastest, (_, exact, exact_gradient) = best[0][0], best[1]
    for name, (seconds, value, gradient) in zip(losses, best, strict=True):
        print(
            f"| {name} | {seconds * 1e3:.0f} | {seconds / fastest:.1f} "
            f"| {abs(value / exact - 1):.0e} "
            f"| {(gradient - exact_gradient).abs().max():.0e} "
            f"({(gradient - exact_gradient).norm() / exact_gradient.norm():.0e}) |"
        )
    print(
        "\nAgainst the brute force: the value relatively, the gradient at worst (and by its norm)."
    )


if __name__ == "__main__":
    main()
