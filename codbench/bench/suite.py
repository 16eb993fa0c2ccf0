"""A suite file, and the jobs that it stands for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from codbench.bench.job import Job
from codbench.engine.config import find_file, load_config, read_file, with_options
from codbench.engine.config_keys import needs_training, refuse_near_miss, section
from codbench.errors import CodbenchError, suggest
from codbench.io.digests import json_digest
from codbench.io.shipped import name_of, shipped_suites
from codbench.prompts import PromptType
from codbench.results.record import Record


class _Tests(BaseModel):
    """What a suite sets for all its models, and a model may set for itself."""

    model_config = ConfigDict(extra="forbid")

    datasets: list[Any] | None = None
    seeds: list[int] | None = None
    prompts: list[Any] | None = None
    prompt_types: list[PromptType] | None = None


class Entry(_Tests):
    """One model of a suite. With `train=False`, a ready model's shipped weights are tested."""

    config: str
    name: str | None = None
    group: str | None = None
    options: dict[str, Any] = {}
    train: bool = True


class Suite(_Tests):
    """`name` is how the user named it; relative configs are looked for in `folder` first."""

    name: str
    folder: Path
    models: list[Entry]
    group: str | None = None
    before: list[dict[str, Any]] = []
    after: list[dict[str, Any]] = []

    @field_validator("models", mode="before")
    @classmethod
    def _name_is_an_entry(cls, models: Any) -> Any:
        if not isinstance(models, list):
            return models
        return [{"config": each} if isinstance(each, str) else each for each in models]


@dataclass
class SuiteRun:
    """What a suite's steps get. `records` are this suite's, reused ones included."""

    suite: Suite
    root: Path | None
    out: Path
    dry_run: bool = False
    records: list[Record] = field(default_factory=list)


def load_suite(name: str | Path) -> Suite:
    path = find_file(name, shipped_suites(), "suite")
    values, _ = read_file(path)
    for key in values:
        refuse_near_miss(key, Suite.model_fields, f"The suite {path.name}")
    values = {key: value for key, value in values.items() if key in Suite.model_fields}
    called = name_of(path) if path in shipped_suites().values() else path.name
    try:
        return Suite.model_validate(values | {"name": called, "folder": path.parent})
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        hint = problem["msg"] + "."
        if problem["type"] == "extra_forbidden":
            hint = suggest(str(problem["loc"][-1]), Entry.model_fields)
        raise CodbenchError(f"The suite {path.name} has a bad `{place}`. {hint}") from error


def plan_jobs(
    suite: Suite, root: Path | None, out: Path, options: Mapping[str, Any] | None = None
) -> list[Job]:
    """A job for each model and seed. `options` change every model's config."""
    jobs = []
    for entry in suite.models:
        beside = suite.folder / entry.config
        source = str(beside) if beside.is_file() else entry.config
        labels = suite.model_dump(include={"group"}, exclude_none=True)
        labels |= entry.model_dump(include={"name", "group"}, exclude_none=True)
        config = load_config(source, _with_out(entry.options, out) | labels)
        config = with_options(config, options or {})
        tests = suite.model_dump(include=set(_Tests.model_fields))
        tests |= entry.model_dump(include=set(_Tests.model_fields), exclude_none=True)
        seeds, trains = tests.pop("seeds"), entry.train and needs_training(config)
        for seed in seeds if seeds and trains else [section(config, "randomness")["seed"]]:
            seeded = with_options(config, {"randomness.seed": seed})
            jobs.append(Job(suite.name, source, seeded, trains, root, out, **_with_out(tests, out)))
    _check_distinct(jobs)
    return jobs


def _with_out(value: Any, out: Path) -> Any:
    if isinstance(value, dict):
        return {key: _with_out(each, out) for key, each in value.items()}
    if isinstance(value, list):
        return [_with_out(each, out) for each in value]
    return value.replace("{out}", str(out)) if isinstance(value, str) else value


def _check_distinct(jobs: list[Job]) -> None:
    """Two different models under one name would overwrite each other's records."""
    seen: dict[str, Job] = {}
    for job in jobs:
        config = job.config
        row = [job.label, config.get("group"), config.get("data"), job.prompt_types]
        other = seen.setdefault(json_digest([row, config["model"].get("prompt_encoder")]), job)
        if other.config != config:
            raise CodbenchError(f"Two different models are both {job.label}. Give each a `name`.")
