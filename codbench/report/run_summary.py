"""The table that `codbench test` prints."""

from collections.abc import Sequence

from codbench.metrics.keys import SCORE_KEYS
from codbench.report.grid import Grid
from codbench.results.record import Record


def summarise(records: Sequence[Record]) -> str:
    """One line for each record of one model."""
    rows: list[list[str | float]] = []
    for record in records:
        name = record.test_set.name + " (synthetic)" * record.synthetic
        if used := record.prompts:
            name += f", {used.name} {used.type} ({used.origin})"
        rows.append([name, record.test_set.extent, *(record.scores[key] for key in SCORE_KEYS)])
    return Grid([records[0].label, "images", *SCORE_KEYS], rows).text()
