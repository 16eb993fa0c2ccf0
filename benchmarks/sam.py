"""SAM ViT-B's encoder beside segment-anything's, and sam2-tiny's first and further prompts."""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from segment_anything import SamPredictor, sam_model_registry

import codbench
from codbench.io.images import read_image
from codbench.io.layouts import Split, find_standard_split
from codbench.prompts import PROMPT_TYPES, simulate

IMAGES = 8


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def encoders(image: np.ndarray) -> None:
    ours = codbench.load("sam-vit-b", "cpu")
    stock = SamPredictor(sam_model_registry["vit_b"]().eval())
    stock.model.image_encoder.load_state_dict(ours.model.backbone.encoder.state_dict())
    theirs = seconds(stock.set_image, image)
    print("| SAM ViT-B at 1024 px | Seconds | Speed (target: 1.5) |\n|---|---|---|")
    print(f"| segment-anything, fp32 | {theirs:.2f} | 1 |")
    for precision in dict.fromkeys(["fp32", ours.model.precision]):
        ours.model.precision = precision
        taken = seconds(ours.encode, image)
        print(f"| codbench, {precision} | {taken:.2f} | {theirs / taken:.2f} |")


def further_prompts(split: Split) -> None:
    model, rng = codbench.load("sam2-tiny", "cpu"), np.random.default_rng(0)
    first: list[float] = []
    further: dict[str, list[float]] = {kind: [] for kind in PROMPT_TYPES}
    for pair in split.pairs[:: -(-len(split) // IMAGES)]:
        image, mask = read_image(pair.image), pair.upright_mask()
        encoded = model.encode(image)
        first.append(seconds(model.predict, image, simulate(mask, "sketch", "rough", rng)))
        for kind in PROMPT_TYPES:
            further[kind].append(seconds(model.answer, encoded, simulate(mask, kind, "rough", rng)))
    whole = statistics.median(first)
    print(
        f"\n| sam2-tiny, {model.model.precision} | Median ms | Share (target: 0.1) |\n|---|---|---|"
    )
    print(f"| image and first sketch | {whole * 1e3:.0f} | 1 |")
    for kind, taken in further.items():
        median = statistics.median(taken)
        print(f"| a further {kind} | {median * 1e3:.1f} | {median / whole:.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    split = find_standard_split(parser.parse_args().data, "CAMO")
    if split is None:
        parser.error("--data holds no CAMO test set")
    print(f"{torch.get_num_threads()} threads.\n")
    encoders(read_image(split.pairs[0].image))
    further_prompts(split)


if __name__ == "__main__":
    main()
