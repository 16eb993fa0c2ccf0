"""Runs a suite's jobs on a Ray cluster that is already up."""

import os
import platform
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from types import ModuleType

import torch

from codbench.bench.executors import Resources
from codbench.bench.job import Job, Outcome, run_job
from codbench.errors import CodbenchError
from codbench.progress import say


@dataclass(frozen=True)
class Share:
    """What one job takes of a node."""

    cpus: float
    gpus: float


def run_on_ray(jobs: Sequence[Job], resources: Resources) -> Iterator[Outcome]:
    """A job whose worker dies starts again, on any node, from its last checkpoint."""
    if resources.devices:
        raise CodbenchError("Ray chooses the devices: use --gpus-per-job instead of --device.")
    if not jobs:
        return
    with ExitStack() as cleanup:
        ray = _connect(cleanup)
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        share = choose_share(nodes, resources)
        say(f"Ray nodes: {len(nodes)}. Each job takes {share.cpus:g} CPU, {share.gpus:g} GPU.")
        jobs[0].out.mkdir(parents=True, exist_ok=True)
        marker = cleanup.enter_context(NamedTemporaryFile(prefix=".ray-", dir=jobs[0].out))
        task = ray.remote(
            num_cpus=share.cpus,
            num_gpus=share.gpus,
            max_retries=resources.retries,
            max_calls=1,  # a fresh process for each job gives its memory back
        )(run_on_worker)
        shared = (Path.cwd(), Path(marker.name))
        pending = {task.remote(job, share, *shared): job for job in jobs}
        try:
            while pending:
                (finished,), _ = ray.wait(list(pending))
                job = pending.pop(finished)
                try:
                    outcome = ray.get(finished)
                except ray.exceptions.RayError as error:
                    outcome = Outcome(job, error=_describe(ray, error, resources.retries))
                yield outcome
        finally:
            for each in pending:
                ray.cancel(each, force=True)


def choose_share(nodes: Sequence[Mapping[str, float]], resources: Resources) -> Share:
    """By default a GPU with its part of the cores or, without GPUs, the smallest node's cores."""
    sizes = [Share(node.get("CPU", 0), node.get("GPU", 0)) for node in nodes]
    gpus = float(any(size.gpus for size in sizes)) if resources.gpus is None else resources.gpus
    if gpus > 1:
        raise CodbenchError("A job uses one GPU at most. For more, train it with torchrun.")
    fitting = [size for size in sizes if size.cpus >= (resources.cpus or 1) and size.gpus >= gpus]
    if not fitting:  # Ray would wait for ever
        offered = "; ".join(sorted({f"{size.cpus:g} CPU, {size.gpus:g} GPU" for size in sizes}))
        raise CodbenchError(
            f"No Ray node has {resources.cpus or 1:g} CPU and {gpus:g} GPU. They have: {offered}."
        )
    fair = min(size.cpus * gpus // size.gpus if gpus else size.cpus for size in fitting)
    return Share(max(1, fair) if resources.cpus is None else resources.cpus, gpus)


def run_on_worker(job: Job, share: Share, folder: Path, marker: Path) -> Outcome:
    """`folder` is where relative paths start. `marker` shows that the output folder is shared."""
    if not (folder.is_dir() and marker.exists()):
        unseen = marker.parent if folder.is_dir() else folder
        return Outcome(job, error=f"{platform.node()} does not share the folder {unseen}.")
    os.chdir(folder)
    torch.set_num_threads(max(1, int(share.cpus)))
    return run_job(job, "cuda" if share.gpus else "cpu")


def _connect(cleanup: ExitStack) -> ModuleType:
    try:
        import ray
    except ImportError as error:
        raise CodbenchError('--executor ray needs: pip install "codbench[ray]".') from error
    if not ray.is_initialized():
        try:
            ray.init("auto", logging_level="ERROR")  # $RAY_ADDRESS, else this machine's cluster
        except (ConnectionError, ValueError, ray.exceptions.RayError) as error:
            raise CodbenchError(
                f"Cannot join a Ray cluster: {str(error).partition('. ')[0]}. "
                "Start one with `ray start --head`, or set RAY_ADDRESS."
            ) from error
        cleanup.callback(ray.shutdown)
    return ray


def _describe(ray: ModuleType, error: Exception, retries: int) -> str:
    if isinstance(error, ray.exceptions.WorkerCrashedError | ray.exceptions.NodeDiedError):
        return f"Its worker died, and {retries} retries did not finish it."
    return f"{type(error).__name__}: {str(error).strip().splitlines()[-1]}"
