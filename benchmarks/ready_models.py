"""The ready models' whole prediction beside stock SAM ViT-B's encoder alone."""

import argparse
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from segment_anything import SamPredictor, sam_model_registry

import codbench
from codbench.io.images import read_image
from codbench.io.layouts import find_standard_split
from codbench.prompts import PROMPT_TYPES, simulate

IMAGES = 7
STOCK = "stock SAM ViT-B encodes, fp32"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    split = find_standard_split(parser.parse_args().data, "CAMO")
    if split is None:
        parser.error("--data holds no CAMO test set")
    seconds: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def timed(name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        seconds[name].append(time.perf_counter() - start)

    stock = SamPredictor(sam_model_registry["vit_b"]().eval())  # its time needs no real weights
    with timed(STOCK):
        stock.set_image(read_image(split.pairs[0].image))
    auto, sketch = codbench.load("cod-auto", "cpu"), codbench.load("cod-sketch", "cpu")
    rng = np.random.default_rng(0)
    for pair in split.pairs[:: -(-len(split) // IMAGES)]:
        image, mask = read_image(pair.image), pair.upright_mask()
        prompts = {kind: simulate(mask, kind, "rough", rng) for kind in PROMPT_TYPES}
        with timed("cod-auto predicts"):
            auto.predict(image)
        with timed("cod-sketch predicts"):
            with timed("cod-sketch encodes"):
                encoded = sketch.encode(image)
            sketch.answer(encoded, prompts["sketch"])
        for kind, prompt in prompts.items():
            with timed(kind):
                sketch.answer(encoded, prompt)

    median = {name: statistics.median(each) for name, each in seconds.items()}
    print(f"{torch.get_num_threads()} threads; ours in {auto.model.precision}.\n")
    print("| One image | Seconds | Speed (target: 8) |\n|---|---|---|")
    for name in (STOCK, "cod-auto predicts", "cod-sketch predicts"):
        print(f"| {name} | {median[name]:.2f} | {median[STOCK] / median[name]:.1f} |")
    print("\n| cod-sketch, a further | ms | Share of encoding (target: 0.2) |\n|---|---|---|")
    for kind in PROMPT_TYPES:
        share = median[kind] / median["cod-sketch encodes"]
        print(f"| {kind} | {median[kind] * 1e3:.0f} | {share:.3f} |")


if __name__ == "__main__":
    main()
