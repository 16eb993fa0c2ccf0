"""Where jobs run. An executor takes jobs and resources, and yields an Outcome for each job."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from queue import Queue

import torch

from codbench.bench.job import Job, Outcome, run_job
from codbench.errors import CodbenchError, suggest


@dataclass(frozen=True)
class Resources:
    """`devices` are for the local executor; the rest is what each job asks of a cluster."""

    devices: tuple[str, ...] = ()
    cpus: float | None = None
    gpus: float | None = None
    retries: int = 2


Executor = Callable[[Sequence[Job], Resources], Iterator[Outcome]]


def find_executor(name: str) -> Executor:
    if name == "local":
        return run_locally
    if name == "ray":
        from codbench.bench.ray_executor import run_on_ray

        return run_on_ray
    raise CodbenchError(f"There is no executor {name}. {suggest(name, ['local', 'ray'])}")


def run_locally(jobs: Sequence[Job], resources: Resources) -> Iterator[Outcome]:
    """One job at a time in this process or, with several devices, a process on each."""
    devices = resources.devices or [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if len(devices) < 2 or len(jobs) < 2:
        yield from (run_job(job, devices[0] if devices else None) for job in jobs)
        return
    free: Queue[str] = Queue()
    for device in devices:
        free.put(device)

    def run_on_a_free_device(job: Job) -> Outcome:
        device = free.get()
        try:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                return process.submit(run_job, job, device).result()
        except BrokenProcessPool:
            return Outcome(job, error=f"Its process on {device} died.")
        finally:
            free.put(device)

    threads = ThreadPoolExecutor(len(devices))
    try:
        futures = [threads.submit(run_on_a_free_device, job) for job in jobs]
        yield from (future.result() for future in as_completed(futures))
    finally:
        threads.shutdown(cancel_futures=True)
