"""Published tables in their sources' own layout: the same rows, datasets and metrics, in order."""

from collections.abc import Hashable

from codbench.report import escape
from codbench.report.columns import Line, grouped_grid, latex_table
from codbench.report.grid import Grid
from codbench.results.reported import E_NOT_STATED, ReportedRow, ReportedTable
from codbench.results.standings import Estimate

LEGEND = (
    "These figures are copied from their sources; codbench did not measure them. They are never "
    "ranked against measured ones, nor across sources or prompt types. An E whose variant is not "
    "stated is not ranked at all: such columns mix mean, max and adaptive E."
)


def line_of(row: ReportedRow, names: dict[str, str | None], kind: Hashable) -> Line:
    return Line(
        names,
        {
            dataset: {key: Estimate(figure) for key, figure in figures.items()}
            for dataset, figures in row.scores.items()
        },
        dict.fromkeys(row.printed, kind),
        {
            (dataset, key): f"{row.printed[dataset][key]:.3f} (misprint)"
            for dataset, key in row.misprints
        },
    )


def paper_grid(table: ReportedTable) -> Grid:
    lines = [
        line_of(row, {"Kind": row.section, "Method": row.method, "Prompt": row.prompt}, row.prompt)
        for row in table.rows
    ]
    return grouped_grid(lines, {dataset: dataset for dataset in table.datasets}, table.metrics)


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
