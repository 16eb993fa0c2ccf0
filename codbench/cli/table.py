"""`codbench table` and `codbench compare`."""

from pathlib import Path
from typing import Annotated

import typer

from codbench.progress import say

app = typer.Typer()

Metrics = Annotated[str, typer.Option(metavar="KEY,KEY", help="Score keys, with commas.")]
USUAL_METRICS = "s_measure,weighted_f,e_mean,mae"


@app.command()
def table(
    runs: Annotated[
        list[Path] | None, typer.Argument(help="Records, or folders of records.")
    ] = None,
    cite: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SOURCE:METHOD[:PROMPT]",
            help="A published row, such as csu:ZoomNet. Repeat it.",
        ),
    ] = None,
    dataset: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this test set. Repeat it.")
    ] = None,
    metrics: Metrics = USUAL_METRICS,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write a .tex, .md, .csv or .xlsx file."),
    ] = None,
) -> None:
    """Make the table for your paper: your runs beside cited rows."""
    from codbench.report import columns, escape, paper_table
    from codbench.results.store import read_chosen

    keys = columns.parse_keys(metrics)
    citations = [paper_table.cite(text) for text in cite or ()]
    grid = paper_table.paper_table(read_chosen(*runs or ()), citations, keys, dataset or ())
    if out:
        grid.write(out)
    print(grid.text(), end="")
    for citation in citations:
        if citation.row.note:
            say(
                escape.plain(
                    f"{citation.row.method} in {citation.table.title}: {citation.row.note}"
                )
            )


@app.command()
def compare(
    a: Annotated[Path, typer.Argument(help="A record, or a folder of one method's records.")],
    b: Annotated[Path, typer.Argument(help="Another.")],
    metrics: Metrics = USUAL_METRICS,
    margin: Annotated[
        float,
        typer.Option(help="The largest difference that counts as none. Choose it beforehand."),
    ] = 0.01,
) -> None:
    """Test whether two methods differ, or are equivalent, image by image."""
    from codbench.report.columns import parse_keys
    from codbench.report.comparison import comparison_text
    from codbench.results.store import read_chosen

    print(comparison_text(read_chosen(a), read_chosen(b), parse_keys(metrics), margin), end="")
