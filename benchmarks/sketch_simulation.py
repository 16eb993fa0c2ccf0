"""Simulated sketches on the training masks: their fit, and their cost beside decoding the image."""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from codbench.geometry import size_of
from codbench.io.images import read_image
from codbench.io.layouts import find_standard_split
from codbench.prompts import as_type, paint, simulate

STYLES = ("edges", "careful", "rough", "sloppy", "bezier")
MOST_IMAGES = 500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    split = find_standard_split(parser.parse_args().data, "train")
    if split is None:
        parser.error("--data holds no training set")
    pairs = split.pairs[:: -(-len(split) // MOST_IMAGES)]
    cv2.setNumThreads(1)  # as in a data loader's worker
    rng = np.random.default_rng(0)
    simulate(np.eye(9, dtype=bool), "sketch", "bezier", rng)  # imports scikit-image
    seconds: dict[str, float] = defaultdict(float)
    fits, misses = defaultdict(list), defaultdict(list)
    for pair in pairs:
        mask = pair.upright_mask()
        size = size_of(mask)
        start = time.process_time()
        read_image(pair.image)
        seconds["decode"] += time.process_time() - start
        for style in STYLES:
            start = time.process_time()
            prompt = simulate(mask, "sketch", style, rng)
            seconds[style] += time.process_time() - start
            filled = np.any([paint(marks, size) for marks in prompt.objects], axis=0)
            fits[style].append(np.count_nonzero(filled & mask) / np.count_nonzero(filled | mask))
            for marks in as_type(prompt, "point", size).objects:
                x, y = np.rint(marks.point[0]).astype(int)
                misses[style].append(not mask[y, x])
    decode = seconds["decode"]
    print(f"{len(pairs)} training pairs. An image decodes in {decode / len(pairs) * 1e3:.1f} ms.\n")
    print(
        "| Style | Filled IoU | Centre misses the object | ms | Image decodes (target: under 2) |"
    )
    print("|---|---|---|---|---|")
    for style in STYLES:
        print(
            f"| {style} | {np.mean(fits[style]):.3f} | {np.mean(misses[style]):.0%} "
            f"| {seconds[style] / len(pairs) * 1e3:.2f} | {seconds[style] / decode:.2f} |"
        )


if __name__ == "__main__":
    main()
