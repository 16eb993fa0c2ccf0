"""SurANet's contrastive loss at the paper's size, beside the form that builds every triple."""

import argparse
import time
from pathlib import Path

import numpy as np
import torch

from codbench.geometry import InputFrame
from codbench.io.layouts import find_standard_split
from codbench.models.losses.contrastive import SurroundContrastiveLoss, three_regions
from codbench.models.losses.targets import GaussianSurround

SIDE, BATCH, WIDTH, STRIDES, REPEATS = 352, 18, 32, (16, 8, 4), 5


class BruteForce(SurroundContrastiveLoss):
    """The same points, with distances by a matrix product, and then the cube of all triples."""

    def hinge(self, surround, background, inside):
        near, far = torch.cdist(surround, background), torch.cdist(surround, inside)
        hinges = torch.relu((near + self.margin)[:, :, None] - far[:, None, :])
        return hinges.sum() / hinges.count_nonzero().clamp(min=1)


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
    losses = {"codbench": SurroundContrastiveLoss(), "Brute force": BruteForce()}
    runs = {name: [] for name in losses}
    for _ in range(REPEATS):
        for name, loss in losses.items():
            runs[name].append(step(loss, features, targets))
    ours, brute = (min(each, key=lambda run: run[0]) for each in runs.values())
    _, members = losses["codbench"].sample(features["fusion_1"], three_regions(**targets), 1)
    triples = members.sum(2).prod(1).float().mean()

    print(f"Forward and backward: {count} training masks at {SIDE} px, three levels, ", end="")
    print(f"{triples / 1e6:.1f} million triples an image and level. Best of {REPEATS}.\n")
    print("| Form | ms | Brute force takes (target: 10) | Value off by | Gradient off by |")
    print("|---|---|---|---|---|")
    print(
        f"| codbench | {ours[0] * 1e3:.0f} | {brute[0] / ours[0]:.1f}x "
        f"| {abs(ours[1] - brute[1]):.1e} | {(ours[2] - brute[2]).abs().max():.1e} |"
    )
    print(f"| Brute force | {brute[0] * 1e3:.0f} | 1x | | |")


if __name__ == "__main__":
    main()
