"""Training a config: its stages, its starting weights, and its work folder."""

import gc
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
from filelock import FileLock, Timeout
from mmengine import dist

from codbench.data.splits import describe, find_split, hold_out, image_digests
from codbench.engine.building import build_model, prepare
from codbench.engine.checkpoint import (
    RESULT,
    Checkpoint,
    TrainingHistory,
    read_checkpoint,
    save_checkpoint,
)
from codbench.engine.config import Settings, merge
from codbench.engine.config_keys import needs_training, section
from codbench.engine.devices import choose_device, describe_hardware
from codbench.engine.feature_cache import FeatureCache, tensors_digest
from codbench.engine.hooks import saved_steps
from codbench.engine.loaders import training_loader, validation_loader
from codbench.engine.optimiser import check_optimiser, setting_up
from codbench.engine.restoring import load_matching, open_weights, restore, whole_weights
from codbench.engine.runner import SafeRunner
from codbench.errors import CodbenchError, some
from codbench.io.atomic import remove_leftovers, write_text
from codbench.io.layouts import Split
from codbench.models.base import Model
from codbench.progress import say
from codbench.results.record import ImageSet

# What may differ between a run and its resumption, or between two runs with the same result.
_INCIDENTAL = ("name", "group", "test_prompts", "default_hooks", "visualizer", "custom_imports")


def recipe(config: Settings) -> Settings:
    """The part of a config that decides the trained weights."""
    kept = {key: value for key, value in config.items() if key not in _INCIDENTAL}
    return kept | {
        "data": section(config, "data") | {"test": None},
        "randomness": section(config, "randomness"),
        "train_dataloader": section(config, "train_dataloader") | {"num_workers": None},
        "runtime": section(config, "runtime")["precision"],
    }


def stages_of(config: Settings) -> list[Settings]:
    """Each stage as a whole config. A config that lists none is its own single stage."""
    base = {key: value for key, value in config.items() if key != "stages"}
    names = {key: config[key] for key in ("name", "group", "schedule") if key in config}
    return [merge(base, stage) | names for stage in config.get("stages") or [{}]]


def training_splits(config: Settings, root: Path | None) -> tuple[Split, Split]:
    """The images to train on, and those held out for validation."""
    data = section(config, "data")
    return hold_out(find_split(data["train"], root), data["val_fraction"])


def train(
    config: Settings,
    root: Path | None,
    work_dir: Path,
    resume: bool = False,
    device: str | None = None,
) -> Path:
    """Train every stage, and return the path of the finished model."""
    if not needs_training(config):
        raise CodbenchError(f"{config['name']} needs no training: it has no train_cfg.")
    stages, previous = stages_of(config), None
    with _owning(work_dir):
        earlier = [*work_dir.glob("*.safetensors"), *work_dir.glob("stage-*/*.safetensors")]
        if earlier and not resume:
            raise CodbenchError(
                f"{work_dir} already holds a run. Pass --resume, or another --work-dir."
            )
        for number, stage in enumerate(stages, 1):
            is_last = number == len(stages)
            folder = work_dir if is_last else work_dir / f"stage-{number}"
            stored = stage | {"stages": config["stages"]} if is_last and len(stages) > 1 else stage
            previous = _Stage(stored, root, folder, previous, choose_device(device)).run()
            gc.collect()  # the Runner's cycles hold its model, optimiser and loader workers
    return work_dir / RESULT


@dataclass
class _Stage:
    config: Settings
    root: Path | None
    folder: Path
    previous: Path | None
    device: torch.device

    def run(self) -> Path:
        result = self.folder / RESULT
        training, validation = training_splits(self.config, self.root)
        history = TrainingHistory(
            image_set=describe(training),
            image_digests=sorted(image_digests(training).values()),
            hardware=f"{dist.get_world_size()} x " * dist.is_distributed()
            + describe_hardware(self.device),
        )
        saved = [result] if result.exists() else saved_steps(self.folder)
        resumed = self._read_own(saved[-1], history) if saved else None
        if result.exists():
            say(f"{result} is already trained.")
            return result
        if resumed and resumed.history:
            say(f"Resuming from {saved[-1]}.")
            model, history = restore(resumed, saved[-1]), resumed.history
        else:
            model = self._starting_model(history)
        images = f"{history.image_set.extent}{' synthetic' * training.synthetic} images"
        say(f"Training {self.config['name']} on {training.name}: {images}.")
        self._fit(model, training, validation, history, resumed)
        return result

    def _fit(
        self,
        model: Model,
        training: Split,
        validation: Split,
        history: TrainingHistory,
        resumed: Checkpoint | None,
    ) -> None:
        config, runtime = self.config, section(self.config, "runtime")
        check_optimiser(config, model)
        prepare(model, self.device, runtime)
        loaders = (
            training_loader(config, model, training),
            validation_loader(config, model, validation),
        )
        if dist.is_main_process():
            remove_leftovers(self.folder)
            resolved = {key: value for key, value in config.items() if key != "stages"}
            write_text(self.folder / "config.json", json.dumps(resolved, indent=1))
        cached = bool(section(config, "train_dataloader")["views"])
        with setting_up():
            runner = SafeRunner(model, config, self.folder, loaders, history, resumed)
        try:
            with FeatureCache(runtime["feature_cache_gb"] * cached).serving(model):
                runner.train()
        except CodbenchError as error:  # a loader's worker wraps its message in a traceback
            raise CodbenchError(str(error).rpartition("CodbenchError: ")[2].strip()) from error
        except torch.OutOfMemoryError as error:
            raise CodbenchError(
                "The GPU ran out of memory. Raise train_dataloader.accumulation, or set "
                "runtime.activation_checkpointing=True; neither changes the recipe."
            ) from error
        finally:
            runner.close()
        if dist.is_main_process():
            save_checkpoint(self.folder / RESULT, runner.checkpoint())
        dist.barrier()

    def _read_own(self, path: Path, history: TrainingHistory) -> Checkpoint:
        """A checkpoint of this very run. Mixing two recipes would give a record of neither."""
        checkpoint = read_checkpoint(path)
        then, now = recipe(checkpoint.config), recipe(self.config)
        changed = sorted(key for key in then | now if then.get(key) != now.get(key))
        before = checkpoint.history
        if not (
            before
            and before.image_set == history.image_set
            and {*before.image_digests} >= {*history.image_digests}
        ):
            changed.append("training images")
        if changed:
            raise CodbenchError(
                f"{path} was trained with another {some(changed)}. "
                "To start from its weights, pass it as --init with another --work-dir."
            )
        return checkpoint

    def _starting_model(self, history: TrainingHistory) -> Model:
        """The pretrained start, overlaid with earlier weights, whose images join `history`."""
        source = self.previous or self.config.get("load_from")
        if not source:
            return build_model(self.config, pretrained=True)
        start = open_weights(Path(source), self.config)
        weights = whole_weights(start, source)
        model = build_model(self.config)
        if fresh := load_matching(model, weights):
            own = model.state_dict()
            if not self.previous and 2 * sum(own[key].numel() for key in fresh) > sum(
                each.numel() for each in own.values()
            ):
                raise CodbenchError(
                    f"The weights in {source} do not fit the model: it lacks {some(fresh, 3)}."
                )
            model.load_pretrained()
            load_matching(model, weights)
            say(f"{len(fresh)} tensors are not in {source}, and start afresh: {some(fresh, 3)}.")
        if start.history is None:  # bare weights, trained on who knows what
            fingerprint = tensors_digest(weights)[:16]
            history.earlier_sets = [
                ImageSet(name=Path(source).name, count=0, fingerprint=fingerprint)
            ]
        else:
            history.earlier_sets = [*start.history.earlier_sets, start.history.image_set]
            history.image_digests = sorted({*history.image_digests, *start.history.image_digests})
            history.seconds = start.history.seconds if self.previous else 0.0
        return model


@contextmanager
def _owning(work_dir: Path) -> Iterator[None]:
    """Keeps a second run out. The lock ends with its process, however that ends."""
    work_dir.mkdir(parents=True, exist_ok=True)
    lock = FileLock(work_dir / ".lock", timeout=0)
    try:
        if dist.is_main_process():
            lock.acquire()
    except Timeout as error:
        raise CodbenchError(f"Another process is training in {work_dir}.") from error
    try:
        yield
    finally:
        lock.release()
