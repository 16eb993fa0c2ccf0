"""kill -9 at any moment, or a full disk, loses no finished work and leaves no half file."""

import json
import os
import random
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

from codbench.engine.checkpoint import read_checkpoint
from codbench.results.store import read_records

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks, and limits file sizes")

# Imports once, then forks for each attempt, so that faults fall in the work, not in start-up.
SERVER = """
import json, os, resource, signal, sys, time
import timm, torch._dynamo
import codbench.bench.running
from codbench.cli import main

for line in sys.stdin:
    words, kill_after, largest_file = json.loads(line)
    start = time.monotonic()
    if not (child := os.fork()):
        os.dup2(2, 1)
        if largest_file:
            resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
        try:
            main(words)
        except SystemExit as stop:
            os._exit(stop.code or 0)
        finally:
            os._exit(99)
    if kill_after:
        time.sleep(kill_after)
        os.kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    print(json.dumps([status, time.monotonic() - start]), flush=True)
"""


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="module")
def attempt(cache):
    """Runs a command in a child process; returns its status and its seconds."""
    with subprocess.Popen(
        [sys.executable, "-c", SERVER],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"CODBENCH_CACHE": str(cache), "CUDA_VISIBLE_DEVICES": ""},
        text=True,
    ) as server:

        def run(*words, kill_after=None, largest_file=None):
            print(
                json.dumps([list(map(str, words)), kill_after, largest_file]),
                file=server.stdin,
                flush=True,
            )
            return json.loads(server.stdout.readline())

        yield run


def whole_files(*folders):
    """Opens everything that a later run would trust, and returns the finished results."""
    results = {}
    for folder in folders:
        for path in folder.rglob("*.safetensors"):
            load_file(path)
        read_records(folder / "records")
        for path in [*folder.rglob("model.safetensors"), *folder.glob("records/*/*.json")]:
            results[path] = path.stat().st_size
    return results


def kill_repeatedly(attempt, words, folders):
    """Kills later and later, until a run gets to its end: no speed of the machine is assumed."""
    rng, finished, delay, statuses = random.Random(0), {}, 0.02, []
    while 0 not in statuses:
        statuses.append(attempt(*words, kill_after=delay)[0])
        assert statuses[-1] in (0, -9)
        assert finished.keys() <= (finished := whole_files(*folders)).keys()
        delay *= rng.uniform(1.4, 2.0)
    assert -9 in statuses


def test_a_killed_training_ends_with_the_unbroken_weights(attempt, tiny_config, tmp_path):
    words = [
        "train",
        tiny_config,
        "--resume",
        "--cfg-options",
        "train_cfg.max_epochs=12",
        "--work-dir",
    ]
    assert attempt(*words, tmp_path / "unbroken")[0] == 0
    kill_repeatedly(attempt, [*words, tmp_path / "killed"], [tmp_path / "killed"])
    killed, unbroken = (
        read_checkpoint(tmp_path / run / "model.safetensors") for run in ("killed", "unbroken")
    )
    torch.testing.assert_close(killed.weights, unbroken.weights, rtol=0, atol=0)


@pytest.fixture(scope="module")
def suite(tiny_config, attempt, tmp_path_factory):
    """A suite that fills the feature cache, and its unbroken output."""
    folder = tmp_path_factory.mktemp("suite")
    options = {"model.frozen": ["backbone"], "train_dataloader.views": 3}
    entry = dict(config=str(tiny_config), name="cached", options=options)
    (folder / "suite.py").write_text(f"models = [{entry!r}]\nseeds = [0, 1]")
    assert attempt("bench", folder / "suite.py", "--out", folder / "out")[0] == 0
    return folder / "suite.py", folder / "out"


def scores(out):
    return [record.per_image for record in read_records(out / "records")]


def empty(cache):
    for entry in cache.glob("features/*"):
        entry.unlink()


def test_a_killed_suite_ends_with_the_unbroken_scores(attempt, suite, cache, tmp_path):
    file, unbroken = suite
    empty(cache)
    kill_repeatedly(attempt, ["bench", file, "--out", tmp_path], [tmp_path, cache])
    assert scores(tmp_path) == scores(unbroken)


def test_a_killed_leaderboard_leaves_whole_tables(attempt, suite):
    out, rng = suite[1], random.Random(0)
    seconds = attempt("leaderboard", "--out", out)[1]
    for _ in range(6):
        for table in [*out.glob("*.md"), *out.glob("*.csv")]:
            table.unlink()
        attempt("leaderboard", "--out", out, kill_after=rng.uniform(0.1, 1) * seconds)
        left = {table: table.read_text() for table in [*out.glob("*.md"), *out.glob("*.csv")]}
        assert attempt("leaderboard", "--out", out)[0] == 0
        assert all(text == table.read_text() for table, text in left.items())
        assert len(read_records(out / "records")) == 2


def test_a_full_disk_is_an_error_and_the_run_goes_on_later(attempt, suite, cache, tmp_path):
    file, unbroken = suite
    empty(cache)
    for room in (3_000, 100_000):
        assert attempt("bench", file, "--out", tmp_path, largest_file=room)[0] == 1
        assert not whole_files(tmp_path, cache)
        assert not [*tmp_path.rglob("*.partial"), *cache.rglob("*.partial")]
    assert attempt("bench", file, "--out", tmp_path)[0] == 0
    finished = whole_files(tmp_path)
    again = ["test", next(tmp_path.rglob("model.safetensors")), "--out", tmp_path]
    assert attempt(*again, largest_file=8_000)[0] == 1
    assert whole_files(tmp_path) == finished
    assert scores(tmp_path) == scores(unbroken)
