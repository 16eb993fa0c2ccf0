"""The scorer beside PySODMetrics: one pair, the whole command, and growth with size.

    python benchmarks/scoring.py --data ROOT [--predictions FOLDER]

It needs CAMO's test masks under ROOT, and a method's maps for them.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import warnings
from multiprocessing import Pool
from pathlib import Path

import cv2
import numpy as np
import py_sod_metrics as sod

METHODS = 8
PAIRS_ON_ONE_CORE = 25


def pysodmetrics(pred, mask):
    """The nine scores, in our order."""
    found = {}
    with warnings.catch_warnings(action="ignore"):
        for kind in (sod.Smeasure, sod.WeightedFmeasure, sod.MAE, sod.Emeasure, sod.Fmeasure):
            metric = kind()
            metric.step(pred, mask)
            found |= metric.get_results()
    scores = [found["sm"], found["wfm"], found["mae"]]
    for each in (found["em"], found["fm"]):
        scores += [each["curve"].mean(), each["curve"].max(), each["adp"]]
    return scores


def grey(path):
    return cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)


def pysodmetrics_on_files(pred_file, mask_file):
    pred, mask = grey(pred_file), grey(mask_file)
    return pysodmetrics(cv2.resize(pred, mask.shape[::-1]), mask)


def timed(work, pairs):
    """CPU seconds for each pair, and the results."""
    start = time.process_time()
    results = [work(*pair) for pair in pairs]
    return (time.process_time() - start) / len(pairs), results


def run_command(preds, masks):
    """Seconds from starting `codbench score` to its end, and its results."""
    start = time.perf_counter()
    words = [sys.executable, "-m", "codbench", "score", preds, masks, "--json"]
    printed = subprocess.run(words, check=True, capture_output=True).stdout
    return time.perf_counter() - start, json.loads(printed)["results"]


def link_all(files, folder, copies=1):
    folder.mkdir(parents=True)
    for file in files:
        for copy in range(copies):
            (folder / f"{file.stem}-{copy}{file.suffix}").symlink_to(file.resolve())
    return folder


def one_core(files):
    from codbench.metrics import score

    def ours(pred, mask):
        return list(score(pred, mask).scores.values())[:9]

    chosen = files[:: max(1, len(files) // PAIRS_ON_ONE_CORE)]
    masks = [grey(mask) for _, mask in chosen]
    real = [
        (cv2.resize(grey(p), m.shape[::-1]), m) for (p, _), m in zip(chosen, masks, strict=True)
    ]
    rng = np.random.default_rng(0)
    noisy = [(np.maximum(p, rng.integers(1, 17, p.shape, np.uint8)), m) for p, m in real]
    ours(*real[0])  # compiles
    for title, pairs in (("real maps", real), ("maps that are nowhere zero", noisy)):
        (mine, found), (theirs, expected) = timed(ours, pairs), timed(pysodmetrics, pairs)
        assert np.abs(np.subtract(found, expected)).max() < 1e-6
        times = f"{mine * 1e3:.2f} ms | {theirs * 1e3:.1f} ms"
        print(f"| `score`, one core, {title} | {times} | {theirs / mine:.0f}x |")

    def enlarged(picture):
        return cv2.resize(picture, None, fx=10**0.5, fy=10**0.5, interpolation=cv2.INTER_NEAREST)

    large = [(enlarged(pred), enlarged(mask)) for pred, mask in real]
    return timed(ours, large)[0] / timed(ours, real)[0]


def whole_process(files, scratch, peer_methods):
    from codbench.io.threads import available_cores

    preds, masks = zip(*files, strict=True)
    truth = link_all(masks, scratch / "masks")
    for method in range(METHODS):
        link_all(preds, scratch / "tree" / f"method{method}")
    mine, found = run_command(scratch / "tree", truth)
    start = time.perf_counter()
    with Pool(available_cores(), cv2.setNumThreads, (1,)) as pool:
        expected = pool.starmap(pysodmetrics_on_files, files * peer_methods, chunksize=1)
    theirs = (time.perf_counter() - start) * METHODS / peer_methods
    assert abs(found[0]["weighted_f"] - np.mean(expected, axis=0)[1]) < 1e-6
    scaled = f" ({peer_methods} of the methods, scaled)" if peer_methods != METHODS else ""
    title = f"`codbench score`, {METHODS} methods x {len(files)}, {available_cores()} cores"
    print(f"| {title} | {mine:.2f} s | {theirs:.1f} s{scaled} | {theirs / mine:.0f}x |")

    def seconds(name, count, copies=1):
        sides = {"preds": preds[:count], "masks": masks[:count]}
        return run_command(*(link_all(sides[s], scratch / name / s, copies) for s in sides))[0]

    return seconds("few", 3), seconds("usual", len(files)), seconds("many", len(files), 10)


def main():
    from codbench.io.layouts import find_standard_split
    from codbench.io.pairing import list_pictures

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, type=Path)
    parser.add_argument("--predictions", type=Path, help="default: ROOT/../predictions/*/CAMO")
    parser.add_argument(
        "--peer-methods",
        type=int,
        default=2,
        help=f"how many of the {METHODS} equal methods PySODMetrics scores; its time is scaled up",
    )
    flags = parser.parse_args()
    beside = sorted(flags.data.resolve().parent.glob("predictions/*/CAMO"))
    split = find_standard_split(flags.data, "CAMO")
    if not split or not (flags.predictions or beside):
        parser.error("CAMO's masks, or maps for them, were not found")
    preds = list_pictures(flags.predictions or beside[0])
    masks = list_pictures(split.pairs[0].mask.parent)  # also those without an image
    files = [(preds[name], mask) for name, mask in masks.items()]
    cv2.setNumThreads(1)

    print("| Work | codbench | PySODMetrics | Ratio |\n|---|---:|---:|---:|")
    with_pixels = one_core(files)
    with tempfile.TemporaryDirectory() as scratch:
        few, usual, many = whole_process(files, Path(scratch), flags.peer_methods)
    print(f"| `codbench score`, 3 pairs | {few:.2f} s | | |")
    print(f"| Time for 10x the pixels | {with_pixels:.1f}x | | |")
    print(f"| Time for 10x the images, after start-up | {(many - few) / (usual - few):.1f}x | | |")


if __name__ == "__main__":
    main()
