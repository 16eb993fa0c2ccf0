"""Scores against the value of one or two options."""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from operator import getitem
from typing import TYPE_CHECKING, Any

from codbench.bench.steps._findings import Finding, FindingStep, tested_on
from codbench.errors import CodbenchError, suggest
from codbench.registry import SUITE_STEPS
from codbench.report.columns import LABELS
from codbench.report.grid import Entry, Grid
from codbench.results.boards import Row

if TYPE_CHECKING:
    from codbench.bench.suite import SuiteRun


@SUITE_STEPS.register_module()
class ParameterGrid(FindingStep):
    """Tabulates and plots a group's scores against the options that differ within it.

    Args:
        options: dotted keys of the config. The first is the x axis; the others give a line each.
    """

    def __init__(
        self,
        group: str,
        options: Sequence[str],
        keys: Sequence[str] = ("e_mean", "weighted_f", "mae"),
    ) -> None:
        for key in {*keys} - LABELS.keys():
            raise CodbenchError(f"There is no score {key}. {suggest(key, LABELS)}")
        self.group, self.keys = group, keys
        self.options = [options] if isinstance(options, str) else list(options)

    def find(self, rows: Sequence[Row], run: "SuiteRun") -> Finding | None:
        from codbench.report.line_plots import line_figure

        names = [option.rpartition(".")[2] for option in self.options]
        members = [row for row in rows if row.first.group == self.group]
        lines: list[list[Entry]] = []
        panels: dict = defaultdict(lambda: defaultdict(list))
        for row in sorted(members, key=lambda row: (_task(row), self._values(row))):
            values = self._values(row)
            lines.append([_task(row), *map(str, values), *map(row.score, self.keys)])
            line = ", ".join(f"{n} = {v}" for n, v in zip(names[1:], values[1:], strict=True))
            for key in self.keys:
                panel = panels[f"{_task(row)}: {LABELS[key]}"]
                panel[line or self.group].append((values[0], row.score(key)))
        if not lines:
            return None
        return Finding(
            self.group,
            "These are test scores: choose a setting on held-out training images, not here.",
            Grid(["Test set", *names, *(LABELS[key] for key in self.keys)], lines),
            line_figure(panels, names[0], "score"),
        )

    def _values(self, row: Row) -> list[Any]:
        config: Any = row.first.config
        try:
            return [reduce(getitem, option.split("."), config) for option in self.options]
        except (KeyError, TypeError) as error:
            raise CodbenchError(
                f"{row.first.label} does not set {' and '.join(self.options)}."
            ) from error


def _task(row: Row) -> str:
    prompts = row.first.prompts
    return tested_on(row) + (f", {prompts.name} {prompts.type}" if prompts else "")
