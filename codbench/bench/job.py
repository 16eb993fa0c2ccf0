"""One model and seed of a suite: train it, then test it, skipping what is unchanged."""

import shlex
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock

from codbench.data.splits import files_fingerprint
from codbench.engine.building import build_model
from codbench.engine.checkpoint import weights_file
from codbench.engine.config import Settings, find_file, import_custom_modules
from codbench.engine.config_keys import needs_training, section
from codbench.engine.devices import library_versions
from codbench.engine.feature_cache import tensors_digest
from codbench.engine.predictor import Predictor, load_weights, ready
from codbench.engine.sources import named_parts, source_fingerprint
from codbench.engine.training import recipe, stages_of, train, training_splits
from codbench.engine.trials import Trial, find_test_splits, plan_trials
from codbench.errors import CodbenchError
from codbench.io.atomic import write_text
from codbench.io.digests import file_digest, json_digest
from codbench.io.shipped import shipped_configs
from codbench.io.text import read_text
from codbench.progress import say
from codbench.prompts.sources import files_of
from codbench.registry import load_plugin
from codbench.results.record import Record
from codbench.results.store import read_record, record_path, slug


@dataclass(frozen=True)
class Job:
    """Plain values only, so that it can travel to another process or machine."""

    suite: str
    source: str  # the config's name or path
    config: Settings
    trains: bool
    root: Path | None
    out: Path
    datasets: list[Any] | None = None
    prompts: list[Any] | None = None
    prompt_types: list[str] | None = None
    plugins: tuple[Path, ...] = ()
    option_words: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        seed = section(self.config, "randomness")["seed"]
        details = [self.config.get("schedule"), f"seed {seed}"] if self.trains else []
        return ", ".join(filter(None, [self.config["name"], *details]))


@dataclass
class Outcome:
    """A failed job keeps the records that it had finished."""

    job: Job
    records: list[Record] = field(default_factory=list)
    reused: int = 0
    error: str | None = None


def run_job(job: Job, device: str | None = None) -> Outcome:
    """Never raises for a failure of the job itself: that is in the outcome."""
    outcome = Outcome(job)
    try:
        for plugin in job.plugins:
            load_plugin(plugin)
        import_custom_modules(job.config, Path(job.source).parent)
        lock = job.out / "runs" / f".{json_digest(recipe(job.config))[:16]}.lock"
        lock.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(lock):  # a second process waits here, then finds the work done
            _run(job, device, outcome)
    except (CodbenchError, OSError) as error:
        outcome.error = str(error)
    except Exception as error:
        say(traceback.format_exc())
        outcome.error = f"{type(error).__name__}: {error}"
    return outcome


def _run(job: Job, device: str | None, outcome: Outcome) -> None:
    splits = find_test_splits(job.config, job.root, job.datasets)  # fail before training, not after
    predictor = _predictor(job, device)
    code = source_fingerprint([Trial, *named_parts(job.config["model"])])
    model_key = [job.config, predictor.digest, predictor.model.precision, code, library_versions()]
    words = ["codbench", "bench", job.suite, "--only", job.config["name"]]
    command = shlex.join(words + ["--cfg-options", *job.option_words] * bool(job.option_words))
    types = predictor.prompt_types
    for trial in plan_trials(job.config, types, splits, job.prompts, job.prompt_types):
        split, prompts = trial.split, trial.prompts_used
        data = [split.name, split.synthetic, files_fingerprint(split)]
        key = json_digest([model_key, data, prompts and prompts.model_dump()])[:16]
        if record := _finished_record(job.out, key):
            outcome.reused += 1
        else:
            record = trial.run(predictor, job.out, job_key=key, command=command)
            write_text(_pointer(job.out, key), record_path(Path("records"), record).as_posix())
        outcome.records.append(record)


def _predictor(job: Job, device: str | None) -> Predictor:
    config = job.config
    if not needs_training(config):
        return ready(build_model(config, pretrained=True), config, device=device)
    if job.trains:
        seed = section(config, "randomness")["seed"]
        name = f"{slug(Path(job.source).stem)}_seed{seed}_{_training_key(config, job.root)}"
        weights = train(config, job.root, job.out / "runs" / name, resume=True, device=device)
    else:
        weights = find_file(job.source, shipped_configs(), "config").with_suffix(".safetensors")
    predictor = load_weights(config, weights, device)
    predictor.config["group"] = config.get("group")
    return predictor


def _training_key(config: Settings, root: Path | None) -> str:
    """Changes with the recipe, its code, its starting weights, its images and its prompt files."""
    stages = stages_of(config)
    inputs = [recipe(config), source_fingerprint([train, *named_parts(config)]), library_versions()]
    for stage in stages:
        inputs.append(tensors_digest(build_model(stage, pretrained=True).state_dict()))
        inputs.append(files_fingerprint(training_splits(stage, root)[0]))
        inputs.append([file_digest(file) for file in _input_files(stage)])
    return json_digest(inputs)[:10]


def _input_files(stage: Settings) -> list[Path]:
    sources = stage.get("train_prompts") or []
    listed = sources if isinstance(sources, list | tuple) else [sources]
    start = [weights_file(stage["load_from"])] if stage.get("load_from") else []
    return [*filter(Path.is_file, start), *(file for each in listed for file in files_of(each))]


def _pointer(out: Path, key: str) -> Path:
    return out / "runs" / ".done" / key


def _finished_record(out: Path, key: str) -> Record | None:
    try:
        record = read_record(out / read_text(_pointer(out, key)))
    except CodbenchError:  # never made, deleted or damaged: it is made again
        return None
    return record if record.job_key == key else None
