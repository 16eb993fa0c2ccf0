"""The contract of a loss."""

import torch
from torch import Tensor

from codbench.models import Loss, MapLoss, Segmentor
from codbench.testing.declarations import require
from codbench.testing.scenes import training_batch

Maps = dict[str, Tensor]
SURE = 100.0  # a logit whose sigmoid rounds to 1


def check_loss(loss: Loss, host: Segmentor) -> None:
    batch = training_batch(host)
    with torch.no_grad():
        objects = batch["prompts"] and [prompt.objects for prompt in batch["prompts"]]
        given = host.train().decode(host.embed(batch["images"]), objects)
    outputs = {name: given[name] for name in loss.reads}
    targets = {name: batch["targets"][name] / 255 for name in loss.targets}

    value, gradients = _evaluate(loss, outputs, targets, "an ordinary batch")
    require(any(each.any() for each in gradients), loss, "gives no gradient")
    for case, fill in (("empty masks", 0.0), ("full masks", 1.0)):
        _evaluate(loss, outputs, {k: torch.full_like(v, fill) for k, v in targets.items()}, case)
    for progress in (0.0, 1.0):
        _evaluate(loss, outputs, targets, f"a progress of {progress}", progress)

    twice, _ = _evaluate(loss, _doubled(outputs), _doubled(targets), "a batch of four")
    expected = value * (2 if loss.reduction == "sum" else 1)
    fault = (
        f'says reduction="{loss.reduction}", but a doubled batch takes {value:.4g} to {twice:.4g}'
    )
    require(abs(twice - expected) <= 1e-3 * abs(expected) + 1e-6, loss, fault)

    if isinstance(loss, MapLoss):
        right = SURE * (2 * targets[loss.targets[0]] - 1)
        good, bad = (
            _evaluate(loss, dict.fromkeys(outputs, logits), targets, "very large logits")[0]
            for logits in (right, -right)
        )
        require(good <= bad + 1e-6, loss, "prefers the opposite of its target to the target")


def _evaluate(
    loss: Loss, outputs: Maps, targets: Maps, case: str, progress: float = 0.5
) -> tuple[float, list[Tensor]]:
    leaves = {name: each.clone().requires_grad_() for name, each in outputs.items()}
    value = loss(leaves, targets, progress)
    require(isinstance(value, Tensor) and value.ndim == 0, loss, "must give a scalar tensor")
    require(value.requires_grad, loss, f"is cut off from the outputs for {case}")
    value.backward()
    gradients = [each.grad for each in leaves.values() if each.grad is not None]
    finite = all(each.isfinite().all() for each in [value, *gradients])
    require(finite, loss, f"or its gradient is not finite for {case}")
    return value.item(), gradients


def _doubled(maps: Maps) -> Maps:
    return {name: torch.cat([each, each]) for name, each in maps.items()}
