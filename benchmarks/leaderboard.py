"""Regenerating a leaderboard of 1,000 records, beside the time that it takes only to parse them.

The records hold random scores, at the sizes of the four standard test sets.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from itertools import islice, product
from pathlib import Path

import numpy as np

from codbench.io.layouts import TEST_SPLITS
from codbench.metrics.keys import CURVE_KEYS
from codbench.report.grid import Grid
from codbench.results.record import ImageSet, PromptsUsed, Record
from codbench.results.store import record_files, write_record
from codbench.results.validation import BOARD_KEYS

RECORDS = 1000
TARGET_SECONDS = 10


def random_record(index: int, test_name: str, prompt_type: str | None) -> Record:
    count = TEST_SPLITS[test_name].expected
    values = np.random.default_rng(index).beta(5, 2, count).round(6)
    names = [f"COD10K-CAM-2-Terrestrial-45-Spider-{number:04}" for number in range(count)]
    prompts = prompt_type and PromptsUsed(
        type=prompt_type, origin="human", name="x", fingerprint="x"
    )
    return Record(
        method=f"net-{index}",
        test_set=ImageSet(name=test_name, count=count, expected=count, fingerprint=test_name),
        prompts=prompts,
        seen_in_training=names[:1],
        scores=dict.fromkeys(BOARD_KEYS, values.mean()),
        names=names,
        per_image=dict.fromkeys(BOARD_KEYS, values.tolist()),
        curves=dict.fromkeys(CURVE_KEYS, [round(values.mean(), 6)] * 256),
        maps_fingerprint=str(index),
        config={f"part{part}": {f"key{key}": key for key in range(10)} for part in range(10)},
    )


def seconds_of(*words: object) -> float:
    start = time.perf_counter()
    command = [sys.executable, "-m", "codbench", *map(str, words)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="Not used: the records are generated.")
    parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        kinds = product(range(RECORDS), (None, "point", "box", "sketch"), TEST_SPLITS)
        for index, (_, prompt_type, test_name) in enumerate(islice(kinds, RECORDS)):
            write_record(folder / "records", random_record(index, test_name, prompt_type))
        files = record_files(folder)
        megabytes = sum(path.stat().st_size for path in files) / 1e6
        start = time.perf_counter()
        for path in files:
            json.loads(path.read_bytes())
        parsing = time.perf_counter() - start
        seconds = {
            "json.loads alone": parsing,
            "codbench leaderboard": seconds_of("leaderboard", "--out", folder),
            "codbench leaderboard --check": seconds_of("leaderboard", "--out", folder, "--check"),
        }
    rows = [[name, each, each / parsing, each / TARGET_SECONDS] for name, each in seconds.items()]
    header = [
        f"{len(files)} records, {megabytes:.0f} MB",
        "Seconds",
        "Times parsing",
        "Share of 10 s",
    ]
    print(Grid(header, rows, decimals=2).markdown())


if __name__ == "__main__":
    main()
