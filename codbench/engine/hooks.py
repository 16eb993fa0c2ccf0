"""Our hooks for the Runner."""

from pathlib import Path
from typing import Any

import numpy as np
from mmengine import dist
from mmengine.hooks import Hook
from mmengine.registry import HOOKS

from codbench.data.overlay import overlay
from codbench.geometry import size_of


def saved_steps(work_dir: Path) -> list[Path]:
    """The checkpoints that a run can resume from, oldest first."""
    steps = [path for path in work_dir.glob("iter_*.safetensors") if path.stem[5:].isdigit()]
    return sorted(steps, key=lambda path: int(path.stem[5:]))


@HOOKS.register_module()
class SafeCheckpointHook(Hook):
    """Saves every `interval` epochs, or iterations in a schedule of iterations; prunes after."""

    priority = "VERY_LOW"  # after the schedulers have stepped

    def __init__(self, interval: int | None = None, max_keep_ckpts: int = 1) -> None:
        self.interval = interval
        self.max_keep_ckpts = max_keep_ckpts

    def after_train_epoch(self, runner: Any) -> None:
        if runner.by_epoch and self.every_n_epochs(runner, self.interval or 1):
            self._save(runner, runner.epoch + 1, runner.iter)

    def after_train_iter(self, runner: Any, batch_idx: int, **_: Any) -> None:
        if not runner.by_epoch and self.every_n_train_iters(runner, self.interval or 250):
            self._save(runner, 0, runner.iter + 1)

    def _save(self, runner: Any, epochs: int, iterations: int) -> None:
        work_dir = Path(runner.work_dir)
        runner.save_state(work_dir / f"iter_{iterations}.safetensors", epochs, iterations)
        if dist.is_main_process() and self.max_keep_ckpts > 0:
            for old in saved_steps(work_dir)[: -self.max_keep_ckpts]:
                old.unlink()


@HOOKS.register_module()
class ProgressHook(Hook):
    """Tells the losses how much of training is done."""

    def before_train_iter(self, runner: Any, batch_idx: int, **_: Any) -> None:
        runner.model.progress = runner.iter / runner.max_iters


@HOOKS.register_module()
class OverlayHook(Hook):
    """Every `interval` iterations, sends the visualiser some predictions beside their masks."""

    def __init__(self, interval: int = 500, count: int = 4) -> None:
        self.interval = interval
        self.count = count

    def after_train_iter(self, runner: Any, batch_idx: int, data_batch: Any, **_: Any) -> None:
        due = self.every_n_train_iters(runner, self.interval) or self.is_last_train_iter(runner)
        if not (due and dist.is_main_process()):
            return
        model, columns = runner.model.module.eval(), []
        for row, tensor in enumerate(data_batch["images"][: self.count]):
            image = np.ascontiguousarray(tensor.permute(1, 2, 0))
            prompt = data_batch["prompts"] and data_batch["prompts"][row]
            prediction = model.answer(model.encode(image), prompt, size_of(image))
            mask = data_batch["targets"]["mask"][row, 0].numpy()
            columns.append(np.vstack([overlay(image, prediction), overlay(image, mask)]))
        model.train()
        runner.visualizer.add_image("prediction_above_mask", np.hstack(columns), runner.iter + 1)
