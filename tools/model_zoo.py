"""Writes docs/model-zoo.md. Run it from a clone on a quiet machine; it downloads nothing."""

import json
import runpy
import timeit
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from statistics import median

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from codbench.engine.building import build_model, outermost
from codbench.engine.config import Settings, load_config
from codbench.engine.config_keys import needs_training
from codbench.engine.devices import choose_precision, describe_hardware
from codbench.engine.predictor import ready
from codbench.engine.training import stages_of
from codbench.io.atomic import write_text
from codbench.io.shipped import shipped_configs
from codbench.models import Segmentor
from codbench.models.backbones.timm import TimmBackbone
from codbench.models.base import Model
from codbench.models.sam_checkpoints import REPOSITORIES, SamCheckpoint
from codbench.progress import track
from codbench.report.grid import Cell, Grid
from codbench.results.record import Record
from codbench.results.store import read_records
from codbench.testing.scenes import prompt_for, scene

ROOT = Path(__file__).parents[1]
COUNT_TESTS = ROOT / "tests/baselines/test_parameter_counts.py"
CPU = torch.device("cpu")
IMAGE, MASK = scene(0, (640, 480))
# A larger model is counted without running its backbone, and is not timed.
MOST_PARAMETERS, MOST_FLOPS = 70e6, 250e9
HEADER = ["Config", "Method", "Input", "Parameters (M)", "GFLOPs", "Latency (ms)"]

PAGE = """\
# Model zoo

Every shipped config. `python tools/model_zoo.py` writes this page. Each folder of
[registry_configs/](../registry_configs) describes its models, and the scores are on the
[leaderboards](../leaderboards/README.md).

{table}
## How it is measured

- Parameters include frozen ones. A config with stages is shown as its last stage.
- FLOPs are those of one prediction, with one prompt if the model takes one. They are torch's count
  for convolutions, matrix products and attention. A multiply-add counts as 2, so halve them to
  compare with most papers' "FLOPs".
- Latency is the median of three predictions from a 640 x 480 array to its map, with random weights,
  in {precision} on {hardware}. It is empty for a model that is too large to time here.

## How far each is verified

For every config, CI builds the model at its full size. Then, with a small encoder and a small
input, it takes a training step if the config has a schedule, and predicts. `make test-slow` fits
each of those small models to three images. The last column says what there is beyond that.

| Entry | Meaning |
|---|---|
| authors' size | A test holds its parameter count to that of the authors' code |
| weights ship | `codbench.load(NAME)` works without training |
| scored on ... | Records of a run on real images of those sets are committed |
| (empty) | Nothing more. In particular, it has not been shown to reach its paper's scores |
"""


@dataclass(frozen=True)
class Cost:
    side: int
    parameters: int
    flops: int
    seconds: float | None
    pretrained: list[str]


@cache
def measure(network: str) -> Cost:
    config = {"model": json.loads(network)}
    with torch.device("meta"):
        model = build_model(config)
    parameters = sum(each.numel() for each in model.parameters())
    affordable = parameters <= MOST_PARAMETERS
    model = build_model(config) if affordable else with_hollow_backbones(model)
    prompt = prompt_for(MASK, model.prompt_types[0]) if model.prompt_types else None
    torch.backends.mha.set_fastpath_enabled(False)  # fused attention would go uncounted
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        model.requires_grad_(False).eval().answer(model.encode(IMAGE), prompt, (640, 480))
    torch.backends.mha.set_fastpath_enabled(True)
    flops, seconds = counter.get_total_flops(), None
    if affordable and flops <= MOST_FLOPS:
        predict = partial(ready(model, config, device="cpu").predict, IMAGE, prompt)
        seconds = median(timeit.repeat(predict, number=1, repeat=4)[1:])
    return Cost(model.frame.side, parameters, flops, seconds, pretrained_sources(model))


def with_hollow_backbones(model: Model) -> Model:
    """Backbones stay on the meta device. Later parts branch on values, so they get real ones."""
    backbones = [each.backbone for each in outermost(model, Segmentor)]
    hollow = {module for backbone in backbones for module in backbone.modules()}
    for module in set(model.modules()) - hollow:
        module.to_empty(device=CPU, recurse=False)
        for tensor in [*module.parameters(recurse=False), *module.buffers(recurse=False)]:
            tensor.detach().fill_(1e-3)
    for backbone in backbones:
        backbone.register_forward_pre_hook(lambda _, inputs: inputs[0].to("meta"))
        backbone.register_forward_hook(lambda *call: tuple(torch.rand(x.shape) for x in call[-1]))
    return model


def pretrained_sources(model: Model) -> list[str]:
    sources: list[object] = []
    for part in model.modules():
        if isinstance(checkpoint := getattr(part, "checkpoint", None), SamCheckpoint):
            sources.append(checkpoint.pretrained and REPOSITORIES[checkpoint.variant])
        elif isinstance(part, TimmBackbone):
            sources.append(part.pretrained and f"timm/{part.options['model_name']}")
        else:
            sources.append(getattr(part, "pretrained", None))
    return list(dict.fromkeys(each for each in sources if isinstance(each, str)))


def evidence(path: Path, config: Settings, counted: bool, records: list[Record]) -> str:
    scored = {
        each.test_set.name
        for each in records
        if (each.method, each.schedule) == (config["name"], config.get("schedule"))
        and each.source == "run"
        and not each.synthetic
    }
    facts = {
        "authors' size": counted,
        "weights ship": needs_training(config) and path.with_suffix(".safetensors").exists(),
        f"scored on {', '.join(sorted(scored))}": scored,
    }
    return "; ".join(fact for fact, holds in facts.items() if holds)


def main() -> None:
    records = read_records(ROOT / "leaderboards/records")
    (counts,) = runpy.run_path(str(COUNT_TESTS))["test_parameter_counts"].pytestmark
    counted = {case[0] for case in counts.args[1]}
    rows, paths = [], shipped_configs()
    for name, path in track(paths.items(), "Measuring", len(paths)):
        config = load_config(name)
        model = stages_of(config)[-1]["model"]
        network = {k: v for k, v in model.items() if k not in ("losses", "targets", "frozen")}
        cost = measure(json.dumps(network, sort_keys=True))
        figures = [cost.parameters / 1e6, cost.flops / 1e9]
        rows.append(
            [
                name,
                config["name"],
                cost.side if cost.parameters else None,
                *(Cell(each, f"{each:.1f}") for each in figures),
                cost.seconds and max(1, round(1000 * cost.seconds)),
                ", ".join(cost.pretrained),
                evidence(path, config, name in counted, records),
            ]
        )
    page = PAGE.format(
        table=Grid([*HEADER, "Pretrained weights", "Verified"], rows).markdown(),
        precision=choose_precision("auto", CPU),
        hardware=describe_hardware(CPU),
    )
    write_text(ROOT / "docs/model-zoo.md", page)


if __name__ == "__main__":
    main()
