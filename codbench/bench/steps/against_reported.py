"""A suite's scores beside those that a paper prints."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from codbench.bench.suite import SuiteRun
from codbench.errors import some
from codbench.registry import SUITE_STEPS
from codbench.report.columns import LABELS
from codbench.report.grid import Cell, Entry, Grid
from codbench.results.record import Record
from codbench.results.reported import E_NOT_STATED, ReportedRow, find_table
from codbench.results.statistics import over_seeds

COLUMNS = ("measured", "reported", "difference")


@SUITE_STEPS.register_module()
class AgainstReported:
    """Prints measured, reported and the difference; also writes them to against-reported/.

    Args:
        source: a shipped source of reported figures, or the path of a YAML file of them.
        methods: the suite's method names, or a mapping from them to the table's names. Each is
            shown with every prompt type that the table has for it. By default, all of the table's.
        table: by default, the source's main one.
    """

    def __init__(
        self,
        source: str,
        methods: Sequence[str] | Mapping[str, str] | None = None,
        table: str | None = None,
    ) -> None:
        self.table = find_table(source, table)
        methods = methods or [row.method for row in self.table.rows]
        if not isinstance(methods, Mapping):
            methods = {name: name for name in ([methods] if isinstance(methods, str) else methods)}
        self.rows = [
            (ours, row)
            for ours, theirs in methods.items()
            # `row` refuses a name that the table lacks, or finds it in another case.
            for row in [each for each in self.table.rows if each.method == theirs]
            or [self.table.row(theirs)]
        ]

    def __call__(self, run: SuiteRun) -> str:
        grid = self.grid(run.records)
        if not run.dry_run:
            for suffix in ("md", "csv"):
                name = f"{self.table.source}-{self.table.name}.{suffix}"
                grid.write(run.out / "against-reported" / name)
        lines = [f"Against {self.table.title}. The difference is measured minus reported."]
        if E_NOT_STATED in self.table.metrics:
            lines.append("The measured E is the mean E; the source does not say which it prints.")
        if others := {each.method for each in run.records} - {method for method, _ in self.rows}:
            lines.append(f"Measured, but matched with no row: {some(sorted(others))}.")
        return "\n".join([*lines, "", grid.text()])

    def grid(self, records: Sequence[Record]) -> Grid:
        labels = [LABELS[_measured_key(key)] for key in self.table.metrics]
        return Grid(
            ["Method", "Test set", *COLUMNS * len(labels), "Measured with"],
            [
                line
                for dataset in self.table.datasets
                for method, row in self.rows
                for line in self._lines(method, row, dataset, records)
            ],
            ["", "", *(label for label in labels for _ in COLUMNS), ""],
        )

    def _lines(
        self, method: str, row: ReportedRow, dataset: str, records: Sequence[Record]
    ) -> Iterator[list[Entry]]:
        runs = _as_seeds(
            record
            for record in records
            if (record.method, record.test_set.name) == (method, dataset)
            and (record.prompts and record.prompts.type) == row.prompt
        )
        for seeds in runs or [[]]:
            line: list[Entry] = [f"{method}, {row.prompt}" if row.prompt else method, dataset]
            for key in self.table.metrics:
                measured = over_seeds(seeds, _measured_key(key))[0] if seeds else None
                reported = row.scores.get(dataset, {}).get(key)
                line += [measured, reported, _difference(measured, reported)]
            yield [*line, _conditions(seeds) if seeds else "not run"]


def _measured_key(key: str) -> str:
    return "e_mean" if key == E_NOT_STATED else key


def _difference(measured: float | None, reported: float | None) -> Cell | None:
    if measured is None or reported is None:
        return None
    return Cell(measured - reported, f"{measured - reported:+z.3f}")


def _as_seeds(records: Iterable[Record]) -> list[list[Record]]:
    """Only records that were measured alike are averaged."""
    runs = defaultdict(list)
    for record in records:
        sets = (record.test_set, record.training_set, record.prompts)
        runs[record.schedule, record.group, *(s and s.fingerprint for s in sets)].append(record)
    return list(runs.values())


def _conditions(seeds: Sequence[Record]) -> str:
    """All that may set these runs apart from the paper's."""
    first = seeds[0]
    parts = [
        first.schedule and f"{first.schedule} schedule",
        first.training_set and f"{first.training_set.extent} training images",
        f"{first.test_set.extent} test images",
        first.prompts and first.prompts.description,
        f"{len(seeds)} seeds" if len(seeds) > 1 else None,
    ]
    return "; ".join(part for part in parts if part)
