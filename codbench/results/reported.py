"""Figures that others have published: a YAML file for each source."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, Self

import yaml
from pydantic import Field, model_validator

from codbench.errors import CodbenchError, suggest
from codbench.io.shipped import REPORTED_ROOT
from codbench.io.text import read_text
from codbench.metrics.keys import SCORE_KEYS
from codbench.results.documents import Strict, validating

E_NOT_STATED = "e_not_stated"


class _PrintedRow(Strict):
    method: str
    prompt: Literal["point", "box", "scribble", "sketch"] | None = None
    section: str | None = None
    note: str | None = None
    misprints: list[tuple[str, str]] = Field([])  # (dataset, score key)
    figures: list[list[float] | None]  # for each dataset, a value for each metric


class _PrintedTable(Strict):
    name: str
    caption: str
    ablation: bool = False
    datasets: list[str] = Field(min_length=1)
    metrics: list[str] = Field(min_length=1)
    rows: list[_PrintedRow] = Field(min_length=1)

    @model_validator(mode="after")
    def _figures_fill_the_columns(self) -> Self:
        known = (*SCORE_KEYS, E_NOT_STATED)
        if unknown := [key for key in self.metrics if key not in known]:
            raise ValueError(f"unknown metric {unknown[0]}. {suggest(unknown[0], known)[:-1]}")
        for row in self.rows:
            given = [figures for figures in row.figures if figures is not None]
            if len(row.figures) != len(self.datasets) or any(
                len(figures) != len(self.metrics) or not all(0 <= each <= 1 for each in figures)
                for figures in given
            ):
                raise ValueError(
                    f"{row.method} needs {len(self.datasets)} lists of {len(self.metrics)} "
                    "figures between 0 and 1"
                )
            by_dataset = dict(zip(self.datasets, row.figures, strict=True))
            for dataset, key in row.misprints:
                if not by_dataset.get(dataset) or key not in self.metrics:
                    raise ValueError(f"{row.method} has no {key} on {dataset} to flag")
        return self


class _SourceFile(Strict):
    format: Literal[1]
    label: str
    citation: str
    tables: list[_PrintedTable] = Field(min_length=1)


@dataclass(frozen=True)
class ReportedRow:
    """`printed` is dataset -> score key -> figure, as the source has it."""

    method: str
    prompt: str | None
    section: str | None
    note: str | None
    printed: dict[str, dict[str, float]]
    misprints: frozenset[tuple[str, str]]

    @property
    def scores(self) -> dict[str, dict[str, float]]:
        """The printed figures without the known misprints."""
        return {
            dataset: {key: figures[key] for key in figures if (dataset, key) not in self.misprints}
            for dataset, figures in self.printed.items()
        }


@dataclass(frozen=True)
class ReportedTable:
    source: str
    label: str
    citation: str
    name: str
    caption: str
    ablation: bool
    datasets: list[str]
    metrics: list[str]
    rows: list[ReportedRow]

    @property
    def title(self) -> str:
        return f"{self.label}, {self.name.replace('-', ' ')}"

    def row(self, method: str, prompt: str | None = None) -> ReportedRow:
        """`prompt` may be left out where the method has one row."""
        rows = [row for row in self.rows if row.method.casefold() == method.casefold()]
        if not rows:
            known = suggest(method, (row.method for row in self.rows))
            raise CodbenchError(f"{self.title} has no method {method}. {known}")
        for row in rows:
            if row.prompt == (prompt and prompt.lower()) or (prompt is None and len(rows) == 1):
                return row
        prompts = ", ".join(row.prompt or "none" for row in rows)
        raise CodbenchError(f"{self.title} gives {method} with these prompts only: {prompts}.")


def read_source(path: Path) -> list[ReportedTable]:
    """One source's tables, the main one first."""
    try:
        content = yaml.safe_load(read_text(path))
    except yaml.YAMLError as error:
        raise CodbenchError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    with validating(path, "file of reported figures"):
        source = _SourceFile.model_validate(content)
    return [
        ReportedTable(
            source=path.stem,
            label=source.label,
            citation=source.citation,
            rows=[_row(table, row) for row in table.rows],
            **table.model_dump(exclude={"rows"}),
        )
        for table in source.tables
    ]


def _row(table: _PrintedTable, row: _PrintedRow) -> ReportedRow:
    printed = {
        dataset: dict(zip(table.metrics, figures, strict=True))
        for dataset, figures in zip(table.datasets, row.figures, strict=True)
        if figures is not None
    }
    misprints = frozenset(row.misprints)
    return ReportedRow(row.method, row.prompt, row.section, row.note, printed, misprints)


def _is_yaml(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def read_reported(folder: Path = REPORTED_ROOT) -> list[ReportedTable]:
    paths = sorted(path for path in folder.glob("[!.]*") if _is_yaml(path))
    return [table for path in paths for table in read_source(path)]


_shipped = cache(read_reported)


def find_table(source: str, table: str | None = None) -> ReportedTable:
    """A table of a shipped source, or of the YAML file that `source` is the path of."""
    if _is_yaml(Path(source)):
        tables = read_source(Path(source))
    elif not (tables := [each for each in _shipped() if each.source == source.lower()]):
        known = suggest(source, (each.source for each in _shipped()))
        raise CodbenchError(f"No reported figures come from {source}. {known}")
    by_name = {each.name: each for each in tables}
    if table and table not in by_name:
        raise CodbenchError(f"{source} has no table {table}. {suggest(table, by_name)}")
    return by_name[table] if table else tables[0]


def lookup(
    source: str, method: str, dataset: str, prompt: str | None = None, table: str | None = None
) -> dict[str, float]:
    """Score key -> figure. An E of unknown variant has the key `e_not_stated`."""
    found = find_table(source, table)
    scores = found.row(method, prompt).scores
    if dataset not in scores:
        raise CodbenchError(f"{found.title} gives {method} on {', '.join(scores)}, not {dataset}.")
    return scores[dataset]
