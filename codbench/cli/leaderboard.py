"""`codbench leaderboard` and `codbench verify`."""

from pathlib import Path
from typing import Annotated

import typer

from codbench.progress import say

app = typer.Typer()


@app.command()
def leaderboard(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder that holds records/.")
    ] = Path("leaderboards"),
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing; fail on a bad record or a stale table.")
    ] = False,
) -> None:
    """Make the tables and the site from records and reported figures."""
    from codbench.report.leaderboard import SITE, check_leaderboard, write_leaderboard

    if check:
        boards = check_leaderboard(out)
        print(f"The records are valid, and the tables are up to date. Boards: {boards}.")
    else:
        print(write_leaderboard(out), end="")
        say(f"\nThe site starts at {out / SITE / 'index.html'}")


@app.command()
def verify(
    record: Annotated[Path, typer.Argument(help="A record's file.")],
    maps: Annotated[Path, typer.Argument(help="The folder of the maps that it was made from.")],
    masks: Annotated[Path, typer.Argument(help="The folder of the test set's masks.")],
) -> None:
    """Rescore a record's maps. If its figures hold, its board shows it as rescored."""
    from codbench.results.folder import folder_of
    from codbench.results.rescored import FILE_NAME, mark_rescored, rescore
    from codbench.results.store import read_record

    claimed = read_record(record)
    rescore(claimed, maps, masks)
    print(f"The {claimed.test_set.count} maps give every figure of {record}.")
    if folder := folder_of(record):
        mark_rescored(folder, claimed)
        say(f"Noted in {folder / FILE_NAME}. Run codbench leaderboard to show it.")
