"""A wheel holds all that the commands need, away from the repository."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

REPOSITORY = Path(__file__).parents[1]


def test_a_wheel_runs_the_demo_from_another_folder(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(
        REPOSITORY,
        source,
        ignore=shutil.ignore_patterns(".*", "work_dirs", "build", "*.egg-info", "__pycache__"),
    )
    build = [
        sys.executable,
        "-m",
        "build",
        "--wheel",
        "--no-isolation",
        "--outdir",
        tmp_path,
        source,
    ]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    for folder, packaged in (
        ("codbench", ""),
        ("registry_configs", "registry_configs"),
        ("leaderboards/reported", "reported"),
    ):
        for file in (source / folder).rglob("*.*"):
            assert (site / "codbench" / packaged / file.relative_to(source / folder)).exists()

    def run(*words):
        done = subprocess.run(
            [sys.executable, *words],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(site)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert str(site) in run("-c", "from codbench.io.shipped import CONFIG_ROOT; print(CONFIG_ROOT)")
    board = run(
        "-m",
        "codbench",
        "bench",
        "demo",
        "--cfg-options",
        "train_cfg.max_iters=21",
        "model.input_size=64",
    )
    assert "SYNTHETIC" in board and "SINetV2" in board
