"""What `codbench score` found, as tables and as JSON."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from math import isnan
from typing import Any

from codbench.errors import CodbenchError, some, suggest
from codbench.io.layouts import EXPECTED
from codbench.metrics import SetScores
from codbench.metrics.keys import CURVE_KEYS, LOWER_IS_BETTER
from codbench.metrics.matching import Match, Run
from codbench.report.grid import Cell, Entry, Grid, ranked

FORMAT = 1


def check_baseline(baseline: str, matches: Mapping[Run, Match]) -> None:
    """Refuse a method that the others cannot be compared with, image by image."""
    methods = {run.method for run in matches}
    if baseline not in methods:
        raise CodbenchError(f"There is no method {baseline!r}. {suggest(baseline, methods)}")
    if len(methods) == 1:
        raise CodbenchError(f"There is no other method to compare with {baseline}.")
    for run, found in matches.items():
        other = matches.get(Run(baseline, run.dataset), found)
        if other.files.keys() != found.files.keys():
            raise CodbenchError(
                f"{run.method} and {baseline} lack different images of {run.dataset}, "
                "so they cannot be compared."
            )


@dataclass(frozen=True)
class ScoreSheet:
    """`keys` are the scores to show. Each method is tested against `baseline`, if there is one."""

    matches: Mapping[Run, Match]
    results: Mapping[Run, SetScores]
    keys: Sequence[str]
    decimals: int = 3
    with_intervals: bool = False
    baseline: str | None = None

    def table(self) -> Grid:
        """A row for each method and dataset."""
        rows: list[list[Entry]] = [
            [*run, self._count(run), *(self._cells[run, key] for key in self.keys)]
            for run in self._runs
        ]
        return Grid(["method", "dataset", "n", *self.keys], rows, decimals=self.decimals)

    def paper_table(self) -> Grid:
        """A row for each method, with the datasets side by side."""
        datasets = list(dict.fromkeys(run.dataset for run in self._runs))
        columns = [(dataset, key) for dataset in datasets for key in ("n", *self.keys)]
        cells: dict[tuple[Run, str], Entry] = {(run, "n"): self._count(run) for run in self._runs}
        cells.update(self._cells)
        rows = [
            [method, *(cells.get((Run(method, dataset), key)) for dataset, key in columns)]
            for method in dict.fromkeys(run.method for run in self.results)
        ]
        groups, keys = zip(*columns, strict=True)
        return Grid(["method", *keys], rows, ["", *groups], self.decimals)

    def per_image(self) -> Grid:
        rows: list[list[Entry]] = [
            [*run, *row]
            for run, scores in self.results.items()
            for row in zip(scores.names, *(scores.per_image[key] for key in self.keys), strict=True)
        ]
        return Grid(["method", "dataset", "image", *self.keys], rows, decimals=self.decimals)

    def curves(self) -> Grid:
        rows: list[list[Entry]] = [
            [*run, threshold, *row]
            for run, scores in self.results.items()
            for threshold, row in enumerate(zip(*scores.curves.values(), strict=True))
        ]
        return Grid(["method", "dataset", "threshold", *CURVE_KEYS], rows, decimals=self.decimals)

    def statistics(self) -> Grid | None:
        """A row for each score that has an interval or a test."""
        header = ["method", "dataset", "score", "value"]
        header += ["95% from", "to"] * self.with_intervals
        if self.baseline:
            header += [f"minus {self.baseline}", "95% from", "to", "p", "verdict"]
        rows = []
        for run, found in self._statistics.items():
            for key in self.keys:
                row: list[Entry] = [*run, key, self.results[run].scores[key]]
                row += found.get("intervals", {}).get(key, ())
                row += found.get("against", {}).get(key, {}).values()
                rows.append(row + [None] * (len(header) - len(row)))
        return Grid(header, rows, decimals=self.decimals + 1) if rows else None

    def json(self) -> str:
        """`results` has each method and dataset. A lone one is also at the top level."""
        results = [
            {
                **run._asdict(),
                "n": scores.n,
                **scores.scores,
                "resized": len(scores.resized),
                "empty_masks": len(scores.empty),
                "missing": len(self.matches[run].missing),
                "unused": len(self.matches[run].unused),
                **self._statistics.get(run, {}),
            }
            for run, scores in self.results.items()
        ]
        lone = results[0] if len(results) == 1 else {}
        return json.dumps({"format": FORMAT, **lone, "results": results}, indent=2) + "\n"

    @cached_property
    def _runs(self) -> list[Run]:
        return sorted(self.results, key=lambda run: run.dataset)

    def _count(self, run: Run) -> Cell:
        count = self.results[run].n
        whole = max(count + len(self.matches[run].missing), EXPECTED.get(run.dataset, 0))
        return Cell(count, None if count == whole else f"{count} of {whole}")

    @cached_property
    def _cells(self) -> dict[tuple[Run, str], Cell]:
        """Only runs on the same images are ranked against each other."""
        rivals: dict[tuple, list[Run]] = {}
        for run, found in self.matches.items():
            rivals.setdefault((run.dataset, found.missing), []).append(run)
        cells: dict[tuple[Run, str], Cell] = {}
        for runs in rivals.values():
            for key in self.keys:
                values = [self.results[run].scores[key] for run in runs]
                column = ranked(values, key in LOWER_IS_BETTER, self.decimals)
                cells |= {(run, key): cell for run, cell in zip(runs, column, strict=True)}
        return cells

    @cached_property
    def _statistics(self) -> dict[Run, dict[str, Any]]:
        found: dict[Run, dict[str, Any]] = {}
        for run in self._runs:
            if self.with_intervals:
                found[run] = {"intervals": {key: self._interval(run, key) for key in self.keys}}
            other = Run(self.baseline or run.method, run.dataset)
            if other != run and other in self.results:
                tests = {key: self._paired_test(run, other, key) for key in self.keys}
                found.setdefault(run, {})["against"] = tests
        return found

    def _interval(self, run: Run, key: str) -> list[float | None]:
        from codbench.results.statistics import bootstrap_interval  # SciPy is slow to import

        interval = bootstrap_interval(self.results[run].per_image[key])
        return [_finite(interval.low), _finite(interval.high)]

    def _paired_test(self, run: Run, other: Run, key: str) -> dict[str, Any]:
        from codbench.results.statistics import compare

        test = compare(self.results[run].per_image[key], self.results[other].per_image[key])
        difference, low, high = map(_finite, asdict(test.difference).values())
        is_better = (test.difference.mean < 0) == (key in LOWER_IS_BETTER)
        verdict = ("better" if is_better else "worse") if test.different else "may be noise"
        return dict(difference=difference, low=low, high=high, p=test.p_value, verdict=verdict)


def notes(label: str, found: Match, *sets: SetScores) -> Iterator[str]:
    """What a reader of these scores should know."""
    for names, what in (
        (found.missing, "masks left out for want of a prediction"),
        (found.unused, "predictions without a mask, not scored"),
        (
            [name for scores in sets for name in scores.resized],
            "predictions resized to their masks",
        ),
        ([name for scores in sets for name in scores.empty], "empty masks"),
    ):
        if names:
            yield f"{label}: {what}: {len(names)} ({some(names, 3)})"


def _finite(value: float) -> float | None:
    return None if isnan(value) else value
