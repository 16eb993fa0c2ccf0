import secrets
import sys
from pathlib import Path

import pytest
import torch

from codbench.bench.executors import Resources
from codbench.bench.job import Job
from codbench.bench.ray_executor import Share, choose_share, run_on_worker
from codbench.data.synthetic import write_synthetic_set
from codbench.errors import CodbenchError
from codbench.results.store import read_record

# DiesOnce kills the first worker that begins a second epoch. Doomed kills every worker.
PLUGIN = """
import os, signal
from pathlib import Path
from mmengine.hooks import Hook
from mmengine.registry import HOOKS

def note(line):
    with open("events.txt", "a") as events:
        print(line, file=events)

@HOOKS.register_module(force=True)
class DiesOnce(Hook):
    def before_train_epoch(self, runner):
        if node := in_ray():
            note(f"epoch {runner.epoch} on {node}")
            if runner.epoch == 1 and first_time():
                os.kill(os.getpid(), signal.SIGKILL)

def in_ray():
    import ray
    return ray.is_initialized() and ray.get_runtime_context().get_node_id()

def first_time():
    try:
        Path("killed").touch(exist_ok=False)
    except FileExistsError:
        return False
    return True

@HOOKS.register_module(force=True)
class Doomed(Hook):
    def before_train(self, runner):
        note("doomed")
        os.kill(os.getpid(), signal.SIGKILL)
"""
SUITE = """
options = {
    "model.input_size": 32,
    "model.backbone.name": "test_resnet",
    "data.train": "train-images",
    "train_dataloader.batch_size": 2,
    "train_cfg.max_epochs": 2,
    "custom_hooks": [dict(type="DiesOnce")],
}
models = [dict(config="conv-demo", name="Small", options=options)]
datasets = ["test-images"]
seeds = [0, 1]
"""
DOOMED_SUITE = """
options = {"data.train": "train-images", "custom_hooks": [dict(type="Doomed")]}
models = [dict(config="conv-demo", name="Doomed", options=options), "fill"]
datasets = ["test-images"]
prompt_types = ["box"]
"""


@pytest.fixture(scope="module")
def two_nodes():
    """A cluster on the loopback interface that contacts nothing else."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # means loopback only, on Linux too
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))  # or Ray writes one under ~
        ray = pytest.importorskip("ray")
        from ray.cluster_utils import Cluster

        assert ray.util.get_node_ip_address() == "127.0.0.1"
        # Even with no dashboard and no statistics, this server asks clouds' metadata addresses.
        patch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
        cluster = Cluster()
        try:
            for _ in range(2):
                # A stated TPU count spares Ray looking for TPUs, and for their metadata.
                cluster.add_node(
                    num_cpus=1, resources={"TPU": 0}, include_dashboard=False, no_monitor=True
                )
            patch.setenv("RAY_ADDRESS", cluster.address)
            yield
        finally:
            cluster.shutdown()


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A folder in which everything is named by a relative path."""
    monkeypatch.chdir(tmp_path)
    write_synthetic_set(tmp_path / "train-images", 4, seed=0)
    write_synthetic_set(tmp_path / "test-images", 3, seed=1)
    for name, text in {"dying.py": PLUGIN, "small.py": SUITE, "doomed.py": DOOMED_SUITE}.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def scores_in(out):
    records = map(read_record, Path(out, "records").rglob("*.json"))
    return {(each.method, each.seed): (each.per_image, each.maps_fingerprint) for each in records}


def test_two_nodes_give_the_serial_scores_though_a_worker_is_killed(two_nodes, project, cli):
    cli("bench", "small.py", "--plugin", "dying.py", "--out", "spread", "--executor", "ray")
    events = [line.split() for line in Path("events.txt").read_text().splitlines()]
    assert len({node for *_, node in events}) == 2
    assert sorted(epoch for _, epoch, *_ in events) == ["0", "0", "1", "1", "1"]  # it resumed

    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # as on the nodes: the order of a sum depends on it
    try:
        cli("bench", "small.py", "--plugin", "dying.py", "--out", "serial", "--device", "cpu")
    finally:
        torch.set_num_threads(threads)
    assert len(scores_in("serial")) == 2
    assert scores_in("spread") == scores_in("serial")


@pytest.mark.slow
def test_a_job_that_always_kills_its_worker_fails_alone(two_nodes, project, cli):
    words = ["--plugin", "dying.py", "--out", "out", "--executor", "ray", "--retries", 1]
    assert "Its worker died" in cli("bench", "doomed.py", *words, status=1).err
    assert Path("events.txt").read_text().split() == ["doomed"] * 2
    assert [method for method, _ in scores_in("out")] == ["fill"]


CPU_NODES = [{"CPU": 16.0}, {"CPU": 8.0}, {"memory": 1.0}]
GPU_NODES = [{"CPU": 4.0}, {"CPU": 64.0, "GPU": 8.0}, {"CPU": 24.0, "GPU": 2.0}]


@pytest.mark.parametrize(
    ("nodes", "asked", "share"),
    [
        (CPU_NODES, Resources(), Share(8, 0)),
        (CPU_NODES, Resources(cpus=12), Share(12, 0)),
        (GPU_NODES, Resources(), Share(8, 1)),
        (GPU_NODES, Resources(gpus=0.5), Share(4, 0.5)),
        (GPU_NODES, Resources(gpus=0), Share(4, 0)),
    ],
)
def test_a_job_s_share_fits_the_nodes(nodes, asked, share):
    assert choose_share(nodes, asked) == share


@pytest.mark.parametrize("asked", [Resources(cpus=17), Resources(gpus=1)])
def test_a_request_that_no_node_can_meet_is_refused(asked):
    with pytest.raises(CodbenchError, match=r"No Ray node has .* 16 CPU, 0 GPU"):
        choose_share(CPU_NODES, asked)


def test_a_node_that_does_not_see_the_output_folder_runs_nothing(tmp_path):
    job = Job("suite", "fill", {}, False, None, tmp_path / "out")
    outcome = run_on_worker(job, Share(1, 0), tmp_path, job.out / "marker")
    assert f"does not share the folder {job.out}" in outcome.error
    assert not job.out.exists()


def test_without_the_extra_the_message_names_it(monkeypatch, cli, tmp_path):
    monkeypatch.setitem(sys.modules, "ray", None)
    outcome = cli("bench", "demo", "--out", tmp_path, "--executor", "ray", status=1)
    assert "codbench[ray]" in outcome.err
