"""The device and precision to run on, the process group, and their description for records."""

import atexit
import os
import platform
from importlib.metadata import version
from pathlib import Path

import torch
from mmengine import dist

from codbench import __version__
from codbench.errors import CodbenchError, suggest
from codbench.io.threads import available_cores
from codbench.models.base import Precision

LAUNCHERS = ("none", "pytorch", "slurm")


def choose_device(name: str | torch.device | None = None) -> torch.device:
    """The named device, or else this process's GPU, or else the CPU."""
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
        return torch.empty(0, device=device).device
    except (RuntimeError, AssertionError) as error:
        raise CodbenchError(
            f"Cannot use the device {name}: {str(error).splitlines()[0]}"
        ) from error


def choose_precision(name: str, device: torch.device) -> Precision:
    """`auto` is bfloat16 where the hardware computes in it, and float32 elsewhere."""
    if name not in ("auto", "bf16", "fp32"):
        raise CodbenchError(f"There is no precision {name}. Choose auto, bf16 or fp32.")
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return "bf16" if name == "bf16" or (name == "auto" and native) else "fp32"


def join_process_group(launcher: str) -> None:
    """Join the other ranks, if there are any. torchrun is recognised without being named."""
    if launcher not in LAUNCHERS:
        raise CodbenchError(f"There is no launcher {launcher}. {suggest(launcher, LAUNCHERS)}")
    if launcher == "none" and "TORCHELASTIC_RUN_ID" in os.environ:
        launcher = "pytorch"
    if launcher == "none" or dist.is_distributed():
        return
    if (needed := "SLURM_PROCID" if launcher == "slurm" else "RANK") not in os.environ:
        raise CodbenchError(f"--launcher {launcher} needs ${needed}: start with torchrun or srun.")
    atexit.register(_leave_process_group)
    if torch.cuda.is_available():
        dist.init_dist(launcher, backend="nccl")
        return
    # MMEngine's init_dist assumes CUDA.
    if launcher == "slurm":
        os.environ.update(RANK=os.environ["SLURM_PROCID"], WORLD_SIZE=os.environ["SLURM_NTASKS"])
    torch.distributed.init_process_group("gloo")


def _leave_process_group() -> None:
    if dist.is_distributed():
        torch.distributed.destroy_process_group()


def describe_hardware(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    cpu_info = Path("/proc/cpuinfo")
    lines = cpu_info.read_text().splitlines() if cpu_info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    cores = min(torch.get_num_threads(), available_cores())
    return f"{next(names, platform.machine())}, {cores} core{'s' * (cores > 1)}"


def library_versions() -> dict[str, str]:
    libraries = ("torch", "mmengine", "timm", "transformers", "numpy")
    found = {"codbench": __version__, "python": platform.python_version()}
    return found | {name: version(name) for name in libraries}
