import shutil
import subprocess
from functools import cache

import numpy as np
import pytest

from codbench.metrics import Tally
from codbench.results.from_scores import make_record
from codbench.results.record import ImageSet, PromptsUsed
from codbench.results.store import write_record

TRAINING = ImageSet(name="train", count=459, expected=4040, fingerprint="a" * 16)


def draw_pairs(names, noise, seed, scene):
    """Small maps and masks. `scene` decides the masks, and `noise` how poor the maps are."""
    places, errors = np.random.default_rng(scene), np.random.default_rng([seed, int(noise * 1000)])
    for name in names:
        mask = np.zeros((24, 32), bool)
        top, left, height, width = places.integers([0, 0, 6, 6], [12, 16, 12, 16])
        mask[top : top + height, left : left + width] = True
        blur = np.abs(errors.normal(0, noise * errors.uniform(0.8, 1.2), mask.shape))
        yield name, (np.abs(mask - blur.clip(0, 1)) * 255).astype(np.uint8), mask


@cache
def scored(names, noise, seed, scene):
    tally = Tally()
    for pair in draw_pairs(names, noise, seed, scene):
        tally.add(*pair)
    return tally.result()


@pytest.fixture(scope="session")
def pairs():
    return draw_pairs


@pytest.fixture(scope="session")
def make():
    """Makes a record by really scoring small maps."""

    def record(
        method="net", noise=0.2, seed=0, count=12, scene=0, names=None, prompt=None, **fields
    ):
        names = tuple(names or (f"image-{index:03}" for index in range(count)))
        if prompt:
            kind, origin, name = prompt.split("/")
            fields["prompts"] = PromptsUsed(type=kind, origin=origin, name=name, fingerprint=name)
        trained = fields.get("trained", True)
        defaults = dict(
            test_name="pond", trained=trained, training_set=TRAINING if trained else None
        )
        scores = scored(names, noise, seed, scene)
        return make_record(scores, method=method, seed=seed, **defaults | fields)

    return record


@pytest.fixture
def save(tmp_path):
    """Writes records into tmp_path/records, and returns the last one's path."""
    return lambda *records: [write_record(tmp_path / "records", each) for each in records][-1]


@pytest.fixture
def pdflatex(tmp_path):
    """Compiles a LaTeX fragment, and returns the log."""
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")

    def run(body):
        preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
        (tmp_path / "paper.tex").write_text(f"{preamble}\n{body}\n\\end{{document}}\n")
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout
        return done.stdout

    return run
