"""`codbench data check`, `audit` and `fetch`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from codbench.cli._arguments import Data
from codbench.errors import CodbenchError

app = typer.Typer()
group = typer.Typer(help="Check, audit and fetch datasets.", no_args_is_help=True)
app.add_typer(group, name="data")

Folder = Annotated[
    Path | None, typer.Argument(metavar="[FOLDER]", help="A folder to use in place of --data.")
]


@group.command()
def check(folder: Folder = None, data: Data = None) -> None:
    """Count what a data folder holds, and read every image and mask."""
    from codbench.data.check import check

    findings = check(_required(folder or data))
    for finding in findings:
        print(finding)
    if faults := sum(len(finding.faults) for finding in findings):
        raise CodbenchError(f"Faults to mend: {faults}.")
    print("No faults.")


@group.command()
def audit(
    folder: Folder = None,
    data: Data = None,
    leaks: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Add the leaks to a leaderboard's leaks.json."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Find duplicate images within and between splits."""
    from codbench.data.audit import audit, write_leaks

    result = audit(_required(folder or data))
    print(json.dumps(result.as_json(), indent=1) if as_json else result)
    if leaks:
        write_leaks(leaks, result)


@group.command()
def fetch(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Leave it out to list the datasets.")
    ] = None,
    data: Data = None,
    archive: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A zip that you downloaded yourself.")
    ] = None,
    url: Annotated[str | None, typer.Option(help="A mirror to download from.")] = None,
    sha256: Annotated[
        str | None, typer.Option(help="The checksum to expect, in place of the known one.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Accept the terms.")] = False,
) -> None:
    """Download a dataset, check it and unpack it into the data folder."""
    from codbench.data.fetch import SOURCES, fetch, find_source

    if name is None:
        print(*SOURCES, sep="\n")
        return
    source, root = find_source(name), _required(data)
    source = replace(source, url=url or source.url, sha256=sha256 or source.sha256)
    print(source)
    if source.url and not (archive or yes or _accepted()):
        raise CodbenchError("Nothing was fetched. To accept the terms in a script, pass --yes.")
    print(f"Unpacked into {fetch(source, root, archive)}. Next: codbench data check")


def _accepted() -> bool:
    try:
        return typer.confirm("Do you accept these terms?")
    except typer.Abort:  # no terminal, or Ctrl-C
        return False


def _required(root: Path | None) -> Path:
    if root is None:
        raise CodbenchError("Name the data folder with --data, or set CODBENCH_DATA.")
    return root
