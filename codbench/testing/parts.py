"""The contract of each kind of part."""

import json
from collections.abc import Mapping
from typing import Any, cast

import torch
from torch import Tensor, nn

from codbench import registry
from codbench.errors import CodbenchError, suggest
from codbench.models import Loss, Segmentor
from codbench.models.mmseg_builder import registered
from codbench.registry import PartRegistry
from codbench.testing.data import check_target, check_transform
from codbench.testing.declarations import require, tensors_in, watching
from codbench.testing.hosts import find_host
from codbench.testing.losses import check_loss
from codbench.testing.models import check_model
from codbench.testing.scenes import training_batch

PLACES = {
    "backbone": registry.BACKBONES,
    "prompt_encoder": registry.PROMPT_ENCODERS,
    "neck": registry.NECKS,
    "head": registry.HEADS,
    "loss": registry.LOSSES,
    "target": registry.TARGETS,
    "transform": registry.TRANSFORMS,
}


def registered_parts(module: str = "") -> list[str]:
    """The names of the parts that are defined in `module` or below it. By default, all."""
    return [
        name
        for parts in PLACES.values()
        for name, part in parts.parts().items()
        if not module or f"{part.__module__}.".startswith(f"{module}.")
    ]


def check_part(part: str | Mapping[str, Any], **model: Any) -> None:
    """Raise `BrokenContract` unless a registered part, by name or config, keeps its contract.

    It is tried in the first small model that can hold it. `model`, or else the class's `example`,
    sets arguments of that Segmentor, such as the `backbone` that a head needs.
    """
    spec = {"type": part} if isinstance(part, str) else dict(part)
    place, parts = _place_of(spec["type"])
    model = {**getattr(parts.find(spec["type"]), "example", {}), **model}
    spec = {**model.pop(place, {}), **spec}
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        if place == "target":
            check_target(parts.build(spec))
        elif place == "transform":
            check_transform(parts.build(spec))
        elif place == "loss":
            host = Segmentor(**find_host("losses", {"tried": spec}, model))
            check_loss(cast(Loss, host.losses["tried"]), host)
        else:
            _check_network_part(place, find_host(place, spec, model))


def _place_of(name: str) -> tuple[str, PartRegistry]:
    for place, parts in PLACES.items():
        bridged = name.startswith("mmseg.") and parts.find(name)
        if name in parts.parts() or (bridged and name.removeprefix("mmseg.") in registered(place)):
            return place, parts
    raise CodbenchError(f"There is no part named {name}. {suggest(name, registered_parts())}")


def _check_network_part(place: str, arguments: dict[str, Any]) -> None:
    host = Segmentor(**arguments)
    part = host.necks[0] if place == "neck" else getattr(host, place)
    with watching(host):
        _check_gradients(part, host)
    for precision in ("bf16", "fp32"):
        check_model(host, precision)

    results = _results(part, host.eval(), seeds=(0, 1))
    others = _results(part, host, seeds=(0, 3))
    fault = "lets one image of a batch change another's result, outside training"
    require(_close([each[0] for each in results], [each[0] for each in others]), part, fault)

    reloaded = Segmentor(**json.loads(json.dumps(arguments))).eval()
    reloaded.load_state_dict(host.state_dict())
    (twin,) = (reloaded.get_submodule(name) for name, m in host.named_modules() if m is part)
    fault = "computes something else after a checkpoint: keep its tensors as parameters or buffers"
    require(_close(results, _results(twin, reloaded, seeds=(0, 1))), part, fault)


def _check_gradients(part: nn.Module, host: Segmentor) -> None:
    trained = [each for each in part.parameters() if each.requires_grad]
    results = [each.sum() for each in _results(part, host.train(), (0, 1)) if each.requires_grad]
    if results:
        torch.stack(results).sum().backward()
    learns = not trained or any(each.grad is not None for each in trained)
    host.zero_grad()
    require(learns, part, "has weights to train, but no gradient reaches them")


def _results(part: nn.Module, host: Segmentor, seeds: tuple[int, int]) -> list[Tensor]:
    """What `part` gives while its host runs on two scenes."""
    batch = training_batch(host, seeds)
    results: list[Tensor] = []
    objects = batch["prompts"] and [prompt.objects for prompt in batch["prompts"]]
    torch.manual_seed(0)  # for a part that samples
    with part.register_forward_hook(lambda _, __, result: results.extend(tensors_in(result))):
        host.decode(host.embed(batch["images"]), objects)
    return results


def _close(first: list[Tensor], second: list[Tensor]) -> bool:
    return all(
        torch.allclose(a.cpu(), b.cpu(), rtol=1e-3, atol=1e-3)
        for a, b in zip(first, second, strict=True)
    )
