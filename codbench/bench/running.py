"""Running a suite from start to leaderboard."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from codbench.bench.executors import Resources, find_executor
from codbench.bench.job import Job
from codbench.bench.suite import SuiteRun, load_suite, plan_jobs
from codbench.engine.config import parse_options
from codbench.engine.training import training_splits
from codbench.engine.trials import find_test_splits
from codbench.errors import CodbenchError, suggest
from codbench.progress import say
from codbench.registry import SUITE_STEPS, load_plugin
from codbench.report.leaderboard import write_leaderboard


@dataclass(frozen=True)
class Request:
    """`only` keeps the jobs with this name or, if there are none, with it in their label."""

    suite: str
    root: Path | None
    out: Path
    only: str | None = None
    dry_run: bool = False
    executor: str = "local"
    resources: Resources = field(default_factory=Resources)
    plugins: tuple[Path, ...] = ()
    option_words: tuple[str, ...] = ()


def run_suite(request: Request) -> None:
    """Print the results. Jobs that fail do not stop the others; an error names them at the end."""
    for plugin in request.plugins:
        load_plugin(plugin)
    suite, execute = load_suite(request.suite), find_executor(request.executor)
    plugins = tuple(plugin.resolve() for plugin in request.plugins)
    jobs = [
        replace(job, plugins=plugins, option_words=request.option_words)
        for job in plan_jobs(suite, request.root, request.out, parse_options(request.option_words))
    ]
    jobs = _chosen(jobs, request.only)
    before, after = ([SUITE_STEPS.build(s) for s in steps] for steps in (suite.before, suite.after))
    run = SuiteRun(suite, request.root, request.out, request.dry_run)

    _take_steps(before, run)
    failures = []
    if request.dry_run:
        print("\n".join(map(_describe, jobs)))
    else:
        for done, outcome in enumerate(execute(jobs, request.resources), 1):
            run.records += outcome.records
            made = f"{len(outcome.records) - outcome.reused} new, {outcome.reused} unchanged"
            say(f"[{done}/{len(jobs)}] {outcome.job.label}: {'FAILED' if outcome.error else made}")
            if outcome.error:
                failures.append(f"\n  {outcome.job.label}: {outcome.error}")
        if run.records:
            print(write_leaderboard(request.out))
            say(f"Records and tables are in {request.out}.")
    if failures:
        raise CodbenchError(f"{len(failures)} of {len(jobs)} jobs failed:{''.join(failures)}")
    if not request.only:  # a report on the whole suite needs all of its records
        _take_steps(after, run)


def _chosen(jobs: list[Job], only: str | None) -> list[Job]:
    if only is None:
        return jobs
    named = [job for job in jobs if job.config["name"] == only]
    if chosen := named or [job for job in jobs if only.casefold() in job.label.casefold()]:
        return chosen
    raise CodbenchError(f"No job is {only}. {suggest(only, {job.config['name'] for job in jobs})}")


def _take_steps(steps: Sequence[Any], run: SuiteRun) -> None:
    for step in steps:
        if text := step(run):
            print(text)


def _describe(job: Job) -> str:
    """What a job would do, or the first thing that would stop it."""
    try:
        if job.trains:
            training_splits(job.config, job.root)
        splits = find_test_splits(job.config, job.root, job.datasets)
        tests = ", ".join(f"{split.name} ({len(split)})" for split in splits)
    except CodbenchError as error:
        tests = f"nothing yet: {error}"
    return f"{job.label}: {'train, then ' * job.trains}test on {tests}"
