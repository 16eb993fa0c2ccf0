"""Published tables in their sources' own layout: the same rows, datasets and metrics, in order."""

from collections import defaultdict
from dataclasses import replace

from codbench.report import escape
from codbench.report.columns import grid_of, heading, latex_table, score_column
from codbench.report.grid import Cell, Grid
from codbench.results.reported import E_NOT_STATED, ReportedTable
from codbench.results.standings import Estimate

LEGEND = (
    "These figures are copied from their sources; codbench did not measure them. They are never "
    "ranked against measured ones, nor across sources or prompt types. An E whose variant is not "
    "stated is not ranked at all: such columns mix mean, max and adaptive E."
)


def paper_grid(table: ReportedTable) -> Grid:
    names = grid_of(
        [
            ("Kind", [row.section for row in table.rows]),
            ("Method", [row.method for row in table.rows]),
            ("Prompt", [row.prompt for row in table.rows]),
        ]
    )
    places = [(dataset, key) for dataset in table.datasets for key in table.metrics]
    columns = [_column(table, dataset, key) for dataset, key in places]
    return Grid(
        [*names.header, *(heading(key) for _, key in places)],
        [[*name, *cells] for name, *cells in zip(names.rows, *columns, strict=True)],
        [""] * len(names.header) + [dataset for dataset, _ in places],
    )


def _column(table: ReportedTable, dataset: str, key: str) -> list[Cell]:
    by_prompt = defaultdict(list)
    for index, row in enumerate(table.rows):
        by_prompt[row.prompt].append(index)
    cells = {}
    for indices in by_prompt.values():
        figures = [table.rows[index].scores.get(dataset, {}).get(key) for index in indices]
        estimates = [None if figure is None else Estimate(figure) for figure in figures]
        cells.update(zip(indices, score_column(key, estimates), strict=True))
    for index, row in enumerate(table.rows):
        if (dataset, key) in row.misprints:
            cells[index] = replace(cells[index], text=f"{row.printed[dataset][key]:.3f} (misprint)")
    return [cells[index] for index in range(len(table.rows))]


def as_markdown(tables: list[ReportedTable]) -> str:
    blocks = ["# Reported figures\n", f"{LEGEND}\n"]
    for table in tables:
        blocks.append(f"## {escape.markdown(table.title)}\n")
        blocks.append(escape.markdown(f"Source: {table.citation}. {table.caption}") + "\n")
        blocks.append(paper_grid(table).markdown())
        if notes := [f"{row.method}: {row.note}" for row in table.rows if row.note]:
            blocks.append("".join(f"- {escape.markdown(note)}\n" for note in notes))
    return "\n".join(blocks)


def as_latex(tables: list[ReportedTable]) -> str:
    return "\n".join(latex_table(paper_grid(table), _caption(table)) for table in tables)


def _caption(table: ReportedTable) -> str:
    sentences = [f"Reported in {table.title}.", table.caption]
    if len({row.prompt for row in table.rows}) > 1:
        sentences.append("The best three are marked for each prompt type.")
    if E_NOT_STATED in table.metrics:
        sentences.append("The source does not state its variant of E.")
    return " ".join(sentences)
