"""Every command as a whole process, and the Python entry points, on a small and a large input."""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from codbench.io.layouts import Split, find_standard_split

MODEL = "work_dirs/sinetv2-demo"
CELLS = "| {} | {} | {} |"


def run(line: str, folder: Path) -> str:
    start = time.perf_counter()
    words = [sys.executable, "-m", "codbench", *line.split()]
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"codbench {line}\n{done.stderr}")
    return f"{time.perf_counter() - start:.2f} s"


def call(work: Callable[..., object], *arguments: object) -> str:
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        work(*arguments)
        seconds.append(time.perf_counter() - start)
    return f"{1000 * min(seconds):.0f} ms"


def link(split: Split, count: int, folder: Path) -> None:
    for pair in split.pairs[:count]:
        for kind, file in (("Imgs", pair.image), ("GT", pair.mask)):
            (folder / kind).mkdir(parents=True, exist_ok=True)
            (folder / kind / file.name).symlink_to(file.resolve())


def commands(folder: Path) -> None:
    print(CELLS.format("Command", "Time", "") + "\n|---|---|---|")
    (folder / "suite.py").write_text("models = ['fill']\ndatasets = ['large']")
    for label, line in {
        "`--help`": "--help",
        "`list`": "list",
        "`train`, 5 tiny steps": "train sinetv2-demo --cfg-options train_cfg.max_iters=5",
        "`export`": f"export {MODEL}/model.safetensors slim.safetensors",
    }.items():
        print(CELLS.format(label, run(line, folder), ""), flush=True)
    print("\n" + CELLS.format("Command", "3 images", "99 images") + "\n|---|---|---|")
    for label, line in {
        "`data check`": "data check {0}",
        "`data audit`": "data audit {0}",
        "`predict`, a tiny model": f"predict {MODEL} {{0}}/Imgs --out {{0}}-maps",
        "`predict --overlays`": f"predict {MODEL} {{0}}/Imgs --out {{0}}-drawn --overlays",
        "`test`, a tiny model": f"test {MODEL} --datasets {{0}} --out {{0}}-out",
        "`test fill`, simulating sketches": "test fill --datasets {0} --out {0}-fill",
        "`score --record`": "score {0}-maps {0}/GT --record {0}-out/records --method maps",
        "`leaderboard`": "leaderboard --out {0}-out",
        "`analyse`": "analyse {0}-out/records/maps --out {0}-report",
    }.items():
        print(
            CELLS.format(label, *(run(line.format(n), folder) for n in ("small", "large"))),
            flush=True,
        )
    first, again = (run("bench suite.py", folder) for _ in range(2))
    print(CELLS.format("`bench`, `fill` in four prompt types", "", f"{first}; unchanged, {again}"))


def entry_points(split: Split, folder: Path) -> None:
    import codbench
    from codbench.io.images import read_image
    from codbench.prompts import simulate

    tiny, fill, pair = codbench.load(folder / MODEL), codbench.load("fill"), split.pairs[0]
    rows: dict[str, list[str]] = {}
    for size in ((640, 480), (6000, 4000)):
        image = cv2.resize(read_image(pair.image), size)
        mask = cv2.resize(pair.upright_mask().astype(np.uint8), size) > 0
        rng = np.random.default_rng(0)
        sketch = simulate(mask, "sketch", "rough", rng)
        for label, work in {
            "`predict`, a tiny model": (tiny.predict, image),
            "`predict`, `fill`": (fill.predict, image, sketch),
            "`prompts.simulate`": (simulate, mask, "sketch", "rough", rng),
            "`metrics.score`": (codbench.metrics.score, tiny.predict(image), mask),
        }.items():
            rows.setdefault(label, []).append(call(*work))
    print("\n" + CELLS.format("In Python", "0.3 megapixels", "24 megapixels") + "\n|---|---|---|")
    for label, cells in rows.items():
        print(CELLS.format(label, *cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    split = find_standard_split(parser.parse_args().data, "COD10K")
    if split is None:
        parser.error("--data holds no COD10K")
    with tempfile.TemporaryDirectory() as name:
        link(split, 3, Path(name, "small"))
        link(split, 99, Path(name, "large"))
        commands(Path(name))
        entry_points(split, Path(name))


if __name__ == "__main__":
    main()
