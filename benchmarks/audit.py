"""The duplicate audit beside merely decoding its images, both on all cores."""

import argparse
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from codbench.data.audit import audit_splits
from codbench.data.check import survey
from codbench.geometry import size_of
from codbench.io.images import read_image
from codbench.io.layouts import Split
from codbench.io.pairing import Pair


def distorted(pairs: list[Pair], folder: Path, index: int) -> Pair:
    """A real photo bent until it is no copy, though it shares corners: hard on the search."""
    image = read_image(pairs[index % len(pairs)].image, at_least=600)
    width, height = size_of(image)
    grid = np.stack(np.meshgrid(np.linspace(0, width, 9), np.linspace(0, height, 9)), axis=2)
    grid += np.random.default_rng(index).normal(0, 0.04, grid.shape) * (width, height)
    flow = cv2.resize(grid.astype(np.float32), (width, height))
    path = folder / f"{index}.jpg"
    cv2.imwrite(str(path), cv2.remap(image, flow, None, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT))
    return Pair(path.stem, path, path)


def timed(label: str, count: int, work: Callable[[], object], decoding: float = 0) -> float:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    ratio = wall / (decoding or wall)
    print(f"| {label} | {wall:.1f} | {cpu:.1f} | {wall / count * 1e4:.0f} | {ratio:.2f} |")
    return wall


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--images", type=int, default=2000, help="Fill up to this many images.")
    options = parser.parse_args()
    splits = [finding.split for finding in survey(options.data) if finding.split]
    real = [pair for split in splits for pair in split.pairs]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool:
        made = tuple(
            pool.map(partial(distorted, real, Path(folder)), range(options.images - len(real)))
        )
        files = [pair.image for pair in (*real, *made)]
        print(f"{len(real)} real images, and {len(made)} distorted from them.\n")
        print("| Work | s | CPU s | s per 10,000 images (target: under 120) | Against decoding |")
        print("|---|---|---|---|---|")
        decoding = timed(
            "Decode", len(files), lambda: list(pool.map(lambda file: read_image(file).shape, files))
        )
        results = []
        timed(
            "Audit",
            len(files),
            lambda: results.append(audit_splits([*splits, Split("distorted", made)])),
            decoding,
        )
    false = sum(any(copy.split == "distorted" for copy in group) for group in results[0].groups)
    print(f"\n{len(results[0].groups)} photos occur more than once; {false} falsely.")


if __name__ == "__main__":
    main()
