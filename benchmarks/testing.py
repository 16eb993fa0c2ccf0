"""What `codbench test` costs beyond its forward passes, and its peak memory as a set grows."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import torch

from codbench.data.splits import describe, find_split
from codbench.engine.building import build_model
from codbench.engine.checkpoint import Checkpoint, TrainingHistory, save_checkpoint
from codbench.engine.config import load_config
from codbench.engine.predictor import load
from codbench.engine.trials import Trial
from codbench.io.images import read_image
from codbench.io.layouts import Split

CHUNK = 31  # the two are timed in turns, so that a drifting clock speed favours neither


def untrained(name: str, split: Split, folder: Path) -> Path:
    """A checkpoint of random weights: neither time nor memory depends on their values."""
    config = load_config(name)
    history = TrainingHistory(image_set=describe(split), image_digests=[])
    path = folder / f"{name}.safetensors"
    save_checkpoint(path, Checkpoint(config, build_model(config).state_dict(), history))
    return path


@torch.no_grad()
def overhead(checkpoint: Path, split: Split, precision: str, out: Path) -> str:
    predictor = load(checkpoint, "cpu", precision)
    model, bare, whole = predictor.model, 0.0, 0.0
    Trial(replace(split, pairs=split.pairs[:2])).run(predictor, out)
    for first in range(0, len(split), CHUNK):
        chunk = replace(split, pairs=split.pairs[first : first + CHUNK])
        squares = [model.frame.place(read_image(pair.image)) for pair in chunk.pairs]
        start = time.perf_counter()
        for square in squares:
            model.decode(model.embed(torch.from_numpy(square).permute(2, 0, 1)[None]))
        middle = time.perf_counter()
        Trial(chunk).run(predictor, out)
        bare, whole = bare + middle - start, whole + time.perf_counter() - middle
    each = [f"{1000 * seconds / len(split):.1f} ms" for seconds in (bare, whole)]
    return f"| {model.precision} | {each[0]} | {each[1]} | {whole / bare:.2f}x |"


def peak_megabytes(checkpoint: Path, split: Split, count: int, folder: Path) -> float:
    for index in range(count):
        pair = split.pairs[index % min(200, len(split))]
        for kind, file in (("Imgs", pair.image), ("GT", pair.mask)):
            (folder / kind).mkdir(parents=True, exist_ok=True)
            (folder / kind / f"{index}{file.suffix}").symlink_to(file.resolve())
    words = ["test", checkpoint, "--datasets", folder, "--out", folder]
    process = subprocess.Popen(
        [sys.executable, "-m", "codbench", *words], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("codbench test failed")
    return usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--precision", nargs="+", default=["auto"])
    arguments = parser.parse_args()
    split = find_split("CAMO", arguments.data)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # First, because Linux starts a child's peak at its parent's size.
        small = untrained("sinetv2-demo", split, folder)
        few, many = (peak_megabytes(small, split, n, folder / str(n)) for n in (200, 2000))
        print(
            f"Peak memory: {few:.0f} MB for 200 images, {many:.0f} MB for 2,000: {many / few:.2f}x."
        )
        print(f"\nSINetV2 at 352 px on {len(split)} CAMO images, for each image:\n")
        print(
            "| Precision | Forward pass | Test, with maps and record | Ratio |\n|---|---|---|---|"
        )
        checkpoint = untrained("sinetv2-paper", split, folder)
        for precision in arguments.precision:
            print(overhead(checkpoint, split, precision, folder / "out"))


if __name__ == "__main__":
    main()
