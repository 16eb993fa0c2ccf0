"""One optimiser step over a global batch, however ranks and accumulation split it."""

from contextlib import nullcontext
from typing import Any

import torch
from mmengine import dist
from mmengine.optim import OptimWrapper
from mmengine.registry import MODEL_WRAPPERS
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from codbench.errors import CodbenchError
from codbench.models.base import Model


@MODEL_WRAPPERS.register_module()
class GlobalBatchStep(nn.Module):
    """What the Runner trains. MMEngine's own wrapper assumes CUDA, and averages summed losses."""

    def __init__(self, module: Model, accumulation: int = 1) -> None:
        super().__init__()
        self.module = module
        self.accumulation = accumulation
        self.progress = 0.0
        self.ranks = dist.get_world_size()
        self.parallel = None
        if self.ranks > 1:
            self.parallel = DistributedDataParallel(module, find_unused_parameters=True)

    def train_step(self, batch: dict[str, Any], optim_wrapper: OptimWrapper) -> dict[str, float]:
        """Returns the losses of the global batch, for the log."""
        size = len(batch["images"])
        pieces = torch.arange(size).tensor_split(min(self.accumulation, size))
        totals: dict[str, Tensor] = {}
        for piece in pieces:
            waits = self.parallel is not None and piece is not pieces[-1]
            with self.parallel.no_sync() if self.parallel and waits else nullcontext():
                losses = self._losses(batch, slice(int(piece[0]), int(piece[-1]) + 1))
                # The ranks' gradients are averaged, and each has only its share of the loss.
                optim_wrapper.backward(self.ranks * sum(losses.values()))
            totals = {name: totals.get(name, 0) + loss.detach() for name, loss in losses.items()}
        values = torch.stack(list(totals.values()))
        dist.all_reduce(values)
        logged = dict(zip(totals, values.tolist(), strict=True))
        if not values.isfinite().all():
            raise CodbenchError(f"Training diverged: the losses are {logged}. Lower the rate.")
        optim_wrapper.step()
        optim_wrapper.zero_grad(set_to_none=True)
        return {"loss": sum(logged.values()), **{f"loss_{k}": v for k, v in logged.items()}}

    def val_step(self, batch: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return self.module.val_step(batch)

    def _losses(self, batch: dict[str, Any], rows: slice) -> dict[str, Tensor]:
        """These rows' share of each loss of the global batch."""
        images = batch["images"][rows]
        targets = {name: target[rows] for name, target in batch["targets"].items()}
        prompts = batch["prompts"] and batch["prompts"][rows]
        try:
            losses = (self.parallel or self.module)(images, targets, prompts, self.progress)
        except ValueError as error:
            if "more than 1 value per channel" not in str(error):
                raise
            raise CodbenchError(
                "This model's BatchNorm needs two images for each device and accumulation step. "
                "Raise train_dataloader.batch_size, or set model.frozen_norm=True."
            ) from error
        share = len(images) / batch["global_size"]
        summed = self.module.summed_losses
        return {name: loss if name in summed else share * loss for name, loss in losses.items()}
