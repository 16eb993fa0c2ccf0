"""MMEngine's Runner, with checkpoints that are safe to open and that resume exactly."""

import logging
import random
import sys
import time
import uuid
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine import dist
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch.utils.data import DataLoader

from codbench.engine.checkpoint import Checkpoint, TrainingHistory, save_checkpoint
from codbench.engine.config import Settings
from codbench.engine.config_keys import section
from codbench.engine.hooks import ProgressHook, SafeCheckpointHook
from codbench.engine.metric import CODMetric
from codbench.engine.optimiser import setting_up
from codbench.engine.step import GlobalBatchStep
from codbench.models.base import Model
from codbench.registry import checked_arguments


class SafeRunner(Runner):
    """Trains one stage of `config`, from the checkpoint `resumed` if there is one."""

    def __init__(
        self,
        model: Model,
        config: Settings,
        work_dir: Path,
        loaders: tuple[DataLoader, DataLoader | None],
        history: TrainingHistory,
        resumed: Checkpoint | None = None,
    ) -> None:
        self.settings, self.history, self.resumed = config, history, resumed
        self.started = time.monotonic()
        loop = {key: value for key, value in config["train_cfg"].items() if value is not None}
        self.by_epoch = loop["by_epoch"] = "max_epochs" in loop
        training, validation = loaders
        super().__init__(
            model,
            str(work_dir),
            train_dataloader=training,
            train_cfg=loop,
            optim_wrapper=config["optim_wrapper"],
            param_scheduler=config.get("param_scheduler") or None,
            val_dataloader=validation,
            val_cfg=None if validation is None else {},
            val_evaluator=None if validation is None else [CODMetric()],
            default_hooks=self._default_hooks(config.get("default_hooks") or {}),
            custom_hooks=[ProgressHook(), _LogFromHere(), *(config.get("custom_hooks") or [])],
            visualizer=config.get("visualizer"),
            launcher="pytorch" if dist.is_distributed() else "none",
            env_cfg={"mp_cfg": {"mp_start_method": "spawn" if sys.platform != "linux" else "fork"}},
            log_processor={"by_epoch": self.by_epoch},
            log_level="WARNING",
            randomness=section(config, "randomness") | {"diff_rank_seed": True},
            experiment_name=uuid.uuid4().hex,  # MMEngine keeps a logger for each name
        )

    def wrap_model(self, model_wrapper_cfg: Any, model: Model) -> GlobalBatchStep:
        return GlobalBatchStep(model, section(self.settings, "train_dataloader")["accumulation"])

    def build_optim_wrapper(self, optim_wrapper: Any) -> Any:
        with setting_up():
            return super().build_optim_wrapper(optim_wrapper)

    def build_param_scheduler(self, scheduler: Any) -> Any:
        with setting_up():
            return super().build_param_scheduler(scheduler)

    def set_randomness(self, seed: int, diff_rank_seed: bool, deterministic: bool) -> None:
        super().set_randomness(seed, diff_rank_seed, deterministic)
        if deterministic:  # some pooling has no deterministic backward pass on CUDA
            torch.use_deterministic_algorithms(True, warn_only=True)

    def build_logger(self, *arguments: Any, **options: Any) -> logging.Logger:
        logger = super().build_logger(*arguments, **options)
        logger.handlers[0].setStream(sys.stderr)  # standard output is for results
        return logger

    def checkpoint(self, state: Any = None) -> Checkpoint:
        seconds = self.history.seconds + time.monotonic() - self.started
        history = self.history.model_copy(update={"seconds": seconds})
        return Checkpoint(self.settings, self.model.module.state_dict(), history, state=state)

    def save_state(self, path: Path, epochs: int, iterations: int) -> None:
        """Save all that the next iteration depends on. Every rank must call this."""
        state = {
            "epochs": epochs,
            "iterations": iterations,
            "optimiser": self.optim_wrapper.state_dict(),
            "schedulers": [each.state_dict() for each in self.param_schedulers or []],
            "random": dist.all_gather_object(_random_state(self.model.module.device)),
        }
        if dist.is_main_process():
            save_checkpoint(path, self.checkpoint(state))

    def load_or_resume(self) -> None:
        if self.resumed is None:
            return
        state, loop = self.resumed.state, self.train_loop
        self.resumed = None
        self.optim_wrapper.load_state_dict(state["optimiser"])
        for scheduler, saved in zip(self.param_schedulers or [], state["schedulers"], strict=True):
            scheduler.load_state_dict(saved)
        loop._epoch, loop._iter = state["epochs"], state["iterations"]
        if not self.by_epoch:
            # The loop skips one batch for each finished iteration; spare it loading them.
            loop.dataloader.sampler.start = loop.iter
            loop.dataloader_iterator = chain(repeat(None, loop.iter), loop.dataloader)
        if len(state["random"]) == self.world_size:
            _set_random_state(state["random"][self.rank], self.model.module.device)

    def close(self) -> None:
        self.visualizer.close()
        for handler in self.logger.handlers[:]:
            self.logger.removeHandler(handler)
            handler.close()

    def dump_config(self) -> None:
        """Nothing: training writes the resolved config itself."""

    def _log_env(self, env_cfg: dict) -> None:
        """Nothing: records hold the versions, and this would start compilers to ask for theirs."""

    def _default_hooks(self, given: dict[str, Any]) -> dict[str, Any]:
        ours = ("type", "by_epoch")
        saving = {k: v for k, v in (given.get("checkpoint") or {}).items() if k not in ours}
        saving = checked_arguments("The checkpoint hook", SafeCheckpointHook, saving, {})
        logger = {"type": "LoggerHook", "interval": 50, "log_metric_by_epoch": self.by_epoch}
        return given | {
            "checkpoint": SafeCheckpointHook(**saving),
            "logger": logger | {"ignore_last": False} | (given.get("logger") or {}),
        }


class _LogFromHere(Hook):
    """The Runner's set-up logs a line for each hook and parameter; training's lines matter."""

    def before_train(self, runner: Any) -> None:
        if dist.is_main_process():
            for each in (runner.logger, *runner.logger.handlers):
                each.setLevel(logging.INFO)
        noise = ("Exp name", "Advance dataloader")
        runner.logger.addFilter(lambda record: not str(record.msg).startswith(noise))


def _random_state(device: torch.device) -> dict[str, Any]:
    name, keys, *rest = np.random.get_state()
    return {
        "python": random.getstate(),
        "numpy": (name, np.asarray(keys).tolist(), *rest),
        "torch": torch.get_rng_state(),
        "cuda": torch.cuda.get_rng_state(device) if device.type == "cuda" else None,
    }


def _set_random_state(state: dict[str, Any], device: torch.device) -> None:
    random.setstate(state["python"])
    np.random.set_state(state["numpy"])
    torch.set_rng_state(state["torch"])
    if device.type == "cuda" and state["cuda"] is not None:
        torch.cuda.set_rng_state(state["cuda"], device)
