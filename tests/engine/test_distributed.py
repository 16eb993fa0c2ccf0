"""Ranks and accumulation change neither the gradient nor a score. The ranks use gloo."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from codbench.engine.checkpoint import read_checkpoint
from codbench.engine.config import load_config
from codbench.engine.training import train
from codbench.results.store import read_records

TOOLS = Path(__file__).parents[2] / "tools"

PLUGIN = """
from codbench.models import MapLoss
from codbench.registry import LOSSES

@LOSSES.register_module()
class SummedSquares(MapLoss):
    reduction = "sum"

    def compare(self, logits, target, progress):
        return (logits.sigmoid() - target).square().sum() / 500
"""
# Plain SGD keeps the gradient's scale, which Adam would hide. Five images do not split evenly.
ONE_STEP = """
model = dict(frozen_norm=True, head=dict(dropout=0), losses=dict(summed=dict(type="SummedSquares")))
train_dataloader = dict(batch_size=5)
optim_wrapper = dict(optimizer=dict(type="SGD", lr=0.1))
train_cfg = dict(max_iters=2)
custom_imports = dict(imports=["summed_squares"])
"""
# Stands in for Slurm: starts the tasks here, with the variables that srun sets.
SRUN = """#!/usr/bin/env bash
while [ "$1" != "$PYTHON" ]; do [ "$1" = --ntasks ] && export SLURM_NTASKS=$2; shift; done
for ((rank = 0; rank < SLURM_NTASKS; rank++)); do SLURM_PROCID=$rank "$@" & done
for job in $(jobs -p); do wait "$job" || exit; done
"""


def launch(script, *words, **variables):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    variables |= dict(PYTHON=sys.executable, MASTER_ADDR="127.0.0.1", PORT=port, MASTER_PORT=port)
    variables |= dict(CUDA_VISIBLE_DEVICES="")
    done = subprocess.run(
        [TOOLS / script, *map(str, words)],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert done.returncode == 0, done.stderr


def test_ranks_and_accumulation_give_the_same_gradients(tiny_config, tmp_path):
    (tmp_path / "summed_squares.py").write_text(PLUGIN)
    config = tmp_path / "steps.py"
    config.write_text(f"_base_ = {str(tiny_config)!r}{ONE_STEP}")

    def trained(name, options):
        return read_checkpoint(train(load_config(config, options), None, tmp_path / name)).weights

    expected = trained("one", {})
    start = trained("still", {"optim_wrapper.optimizer.lr": 0})
    assert (expected["head.layers.2.weight"] - start["head.layers.2.weight"]).abs().max() > 1e-3
    launch(
        "dist_train.sh",
        config,
        2,
        "--work-dir",
        tmp_path / "two",
        "--cfg-options",
        "train_dataloader.accumulation=2",
    )
    for weights in (
        read_checkpoint(tmp_path / "two/model.safetensors").weights,
        trained("pieces", {"train_dataloader.accumulation": 3}),
        trained("recomputed", {"runtime.activation_checkpointing": True}),
    ):
        torch.testing.assert_close(weights, expected, rtol=0, atol=1e-6)


@pytest.fixture(scope="module")
def sampling_model(tiny_data, tmp_path_factory):
    """UGTR, whose inference draws random numbers."""
    options = {
        "model.input_size": 33,
        "model.backbone": {
            "_delete_": True,
            "type": "TimmBackbone",
            "name": "test_resnet",
            "pretrained": False,
        },
        "data": {"train": str(tiny_data / "learn"), "test": [str(tiny_data / "exam")]},
        "train_dataloader.batch_size": 2,
        "train_cfg.max_iters": 1,
        "param_scheduler": None,
        "name": "UGTR",
    }
    return train(load_config("ugtr-cpu", options), None, tmp_path_factory.mktemp("ugtr"))


def test_any_number_of_ranks_gives_the_same_scores(cli, sampling_model, tmp_path):
    cli("test", sampling_model, "--out", tmp_path / "1", "--device", "cpu")
    launch("dist_test.sh", sampling_model, 2, "--out", tmp_path / "2")
    (tmp_path / "srun").write_text(SRUN)
    (tmp_path / "srun").chmod(0o755)
    path = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    launch(
        "slurm_test.sh", "any", "job", sampling_model, "--out", tmp_path / "3", GPUS="3", PATH=path
    )
    one, two, three = (read_records(tmp_path / ranks / "records")[0] for ranks in "123")
    assert len(one.names) == 5 and len(set(one.per_image["mae"])) == 5
    assert one.per_image == two.per_image == three.per_image
    assert one.maps_fingerprint == two.maps_fingerprint == three.maps_fingerprint
