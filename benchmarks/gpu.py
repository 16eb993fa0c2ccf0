"""Each model on a GPU: its output against the CPU's, and its training step beside plain float32.

Weights are random unless --pretrained is given, so the script needs neither data nor downloads.
"""

import argparse
import time
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from mmengine.optim import build_optim_wrapper

from codbench.data.dataset import Step
from codbench.data.splits import find_split
from codbench.engine.building import build_model, prepare
from codbench.engine.config import Settings, load_config
from codbench.engine.config_keys import needs_training, section
from codbench.engine.loaders import training_loader
from codbench.engine.step import GlobalBatchStep
from codbench.engine.training import stages_of
from codbench.errors import CodbenchError
from codbench.geometry import size_of
from codbench.io.images import read_image
from codbench.io.shipped import shipped_configs
from codbench.models.base import Model
from codbench.prompts import simulate

GPU = torch.device("cuda")
PLAIN = section({}, "runtime") | {"precision": "fp32"}


def one_of_each_model() -> list[str]:
    """The shortest `paper` name in each folder, and the configs that have no schedule."""
    chosen = {}
    for name, path in sorted(shipped_configs().items(), key=lambda item: -len(item[0])):
        if name.endswith("-paper"):
            chosen[str(path.parent)] = name
        elif name in ("sam2-tiny", "cod-auto", "cod-sketch"):
            chosen[name] = name
    return sorted(chosen.values())


@contextmanager
def comparable() -> Iterator[None]:
    """No TensorFloat-32, and samples drawn on the CPU, whose generator differs from CUDA's."""

    def randn(*shape: Any, device: Any = None, draw: Any = torch.randn, **options: Any) -> Any:
        return draw(*shape, **options).to(device)

    with patch("torch.randn", randn), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield


def agreement(model: Model) -> list[str]:
    """How far the GPU's probabilities are from the CPU's: at most in fp32, on average in auto."""
    pair = find_split("synthetic", None).pairs[0]
    image, prompt = read_image(pair.image), None
    if model.prompt_types:
        prompt = simulate(
            pair.upright_mask(), model.prompt_types[0], "rough", np.random.default_rng(0)
        )
    maps = []
    for device, precision in (("cpu", "fp32"), (GPU, "fp32"), (GPU, "auto")):
        prepare(model, torch.device(device), PLAIN | {"precision": precision})
        with comparable():
            maps.append(model.eval().outputs(model.encode(image), prompt)["prediction"])
    assert model.answer(model.encode(image), prompt, size_of(image)).shape == image.shape[:2]
    return [f"{np.abs(maps[1] - maps[0]).max():.0e}", f"{np.abs(maps[2] - maps[0]).mean():.0e}"]


def step_cost(
    model: Model, config: Settings, runtime: dict[str, Any] | None
) -> tuple[float, float]:
    """Seconds and gigabytes of an optimiser step. With no `runtime`, the plain way."""
    model = deepcopy(model)
    prepare(
        model,
        GPU,
        runtime
        or PLAIN
        | {"activation_checkpointing": section(config, "runtime")["activation_checkpointing"]},
    )
    if runtime is None:
        model.to(memory_format=torch.contiguous_format)
        for child in model.children():
            child.register_forward_pre_hook(
                lambda _, inputs: tuple(x.contiguous() if torch.is_tensor(x) else x for x in inputs)
            )
    loader = section(config, "train_dataloader")
    # One piece of an accumulated batch shows both the speed and the memory of the whole.
    size = -(-loader["batch_size"] // loader["accumulation"])
    dataset = training_loader(config, model, find_split("synthetic-train", None)).dataset
    batch = dataset[Step(0, tuple(range(size)), size)]
    step, optimiser = (
        GlobalBatchStep(model).train(),
        build_optim_wrapper(model, config["optim_wrapper"]),
    )
    for group in optimiser.param_groups:
        group["lr"] = 0.0  # random weights diverge at some recipes' rates
    seconds = []
    for _ in range(7):
        torch.cuda.reset_peak_memory_stats()
        start = time.perf_counter()
        step.train_step(batch, optimiser)
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds[2:])) / size, torch.cuda.max_memory_allocated() / 1e9


def row(name: str, pretrained: bool, compiled: bool) -> list[str]:
    config = stages_of(load_config(name))[-1]
    model = build_model(config, pretrained)
    cells = agreement(model)
    model.cpu()
    if needs_training(config):
        ours = step_cost(model, config, section(config, "runtime") | {"compile": compiled})
        try:
            plain = step_cost(model, config, None)
        except torch.OutOfMemoryError:
            return [*cells, "out of memory", f"{1000 * ours[0]:.1f}", "", f"{ours[1]:.1f}"]
        cells += [f"{1000 * plain[0]:.1f}", f"{1000 * ours[0]:.1f}", f"{plain[0] / ours[0]:.1f}x"]
        cells.append(f"{ours[1]:.1f} ({plain[1]:.1f})")
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("configs", nargs="*")
    parser.add_argument("--pretrained", action="store_true")
    parser.add_argument("--compile", action="store_true")
    arguments = parser.parse_args()
    if not torch.cuda.is_available():
        parser.error("this needs a GPU")
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}.\n")
    print(
        "| Config | fp32: largest difference | bf16: mean difference | Plain, ms an image "
        "| Ours | Ratio | GB (plain) |"
    )
    print("|---" * 7 + "|")
    for name in arguments.configs or one_of_each_model():
        try:
            cells = row(name, arguments.pretrained, arguments.compile)
        except (CodbenchError, RuntimeError) as error:
            cells = [f"failed: {str(error).splitlines()[0]}"]
        print(f"| {' | '.join([name, *cells, *[''] * (6 - len(cells))])} |", flush=True)
        torch.cuda.empty_cache()


if __name__ == "__main__":
    main()
