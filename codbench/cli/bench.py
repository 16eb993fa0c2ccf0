"""`codbench bench` and `codbench list`."""

from pathlib import Path
from typing import Annotated

import typer

from codbench.cli._arguments import ConfigOptions, Data, Plugins, load_plugins

app = typer.Typer()


@app.command()
def bench(
    suite: Annotated[str, typer.Argument(metavar="SUITE", help="A shipped name, or a file.")],
    data: Data = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: work_dirs/SUITE.")
    ] = None,
    only: Annotated[str | None, typer.Option(metavar="NAME", help="Run just this model.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the jobs; run none.")] = False,
    cfg_options: ConfigOptions = None,
    plugin: Plugins = None,
    device: Annotated[
        list[str] | None, typer.Option(help="Repeat it to run a job on each. Default: every GPU.")
    ] = None,
    executor: Annotated[str, typer.Option(metavar="local|ray")] = "local",
    cpus_per_job: Annotated[float | None, typer.Option(min=0, help="With Ray.")] = None,
    gpus_per_job: Annotated[float | None, typer.Option(min=0, help="With Ray.")] = None,
    retries: Annotated[int, typer.Option(min=0, help="With Ray, when a job's worker dies.")] = 2,
) -> None:
    """Train, predict and score a suite, and write its leaderboard. Unchanged work is skipped."""
    from codbench.bench.executors import Resources
    from codbench.bench.running import Request, run_suite

    run_suite(
        Request(
            suite,
            data,
            out or Path("work_dirs", Path(suite).stem),
            only,
            dry_run,
            executor,
            Resources(tuple(device or ()), cpus_per_job, gpus_per_job, retries),
            tuple(plugin or ()),
            tuple(cfg_options or ()),
        )
    )


@app.command("list")
def list_names(
    what: Annotated[str | None, typer.Argument(metavar="[parts|configs|suites]")] = None,
    plugin: Plugins = None,
) -> None:
    """List the registered parts, the shipped configs and the suites."""
    from codbench.bench.catalogue import catalogue

    if plugin:
        load_plugins(plugin)
    print(catalogue(what))
