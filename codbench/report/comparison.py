"""Two methods against each other, in words and figures."""

from collections.abc import Sequence

from codbench.errors import CodbenchError
from codbench.metrics.keys import LOWER_IS_BETTER
from codbench.report import escape
from codbench.report.columns import LABELS, shown
from codbench.report.grid import Cell, Entry, Grid
from codbench.results.boards import Row, describe, kind_of, make_rows
from codbench.results.record import Record
from codbench.results.standings import Estimate
from codbench.results.statistics import Comparison, compare_runs, over_seeds

_HEADER = (
    "Score",
    "A",
    "B",
    "A - B",
    "95% interval",
    "p, images",
    "p, seeds",
    "p, equivalence",
    "Verdict",
)


def comparison_text(
    a: Sequence[Record], b: Sequence[Record], keys: Sequence[str], margin: float
) -> str:
    """A table for each test set and prompt set that both sides have."""
    rows_a, rows_b = make_rows(a), make_rows(b)
    pairs = [(x, y) for x in rows_a for y in rows_b if _task(x) == _task(y)]
    if (
        not pairs
    ):  # then the prompts are what is compared, or the test sets differ, which is refused
        pairs = [(x, y) for x in rows_a for y in rows_b if _images(x) == _images(y)]
    return "\n".join(_pair_text(x, y, keys, margin) for x, y in pairs or [(rows_a[0], rows_b[0])])


def _task(row: Row) -> object:
    return kind_of(row.first).task


def _images(row: Row) -> str:
    return row.first.test_set.fingerprint


def _pair_text(a: Row, b: Row, keys: Sequence[str], margin: float) -> str:
    grid = Grid(_HEADER, [_line(a, b, key, margin) for key in keys])
    sides = [
        f"{side}: {row.first.label}, {len(row.seeds)} seed{'s' * (len(row.seeds) > 1)}. "
        + describe(row.first)
        for side, row in (("A", a), ("B", b))
    ]
    if any(len(row.seeds) == 1 and row.first.trained is not False for row in (a, b)):
        sides.append(
            "With one seed, these tests see the noise of the images, not that of training."
        )
    return "".join(f"{escape.plain(line)}\n" for line in sides) + grid.text()


def _line(a: Row, b: Row, key: str, margin: float) -> list[Entry]:
    if any(key not in seed.scores for seed in (*a.seeds, *b.seeds)):
        raise CodbenchError(f"Not all of these records have {key}.")
    result = compare_runs(a.seeds, b.seeds, key, margin)
    gap = result.difference
    means = [Estimate(*over_seeds(row.seeds, key)) for row in (a, b)]
    p_values = (result.p_value, result.seeds_p_value, result.equivalence_p_value)
    return [
        LABELS[key],
        *(Cell(mean.value, shown(mean)) for mean in means),
        Cell(gap.mean, f"{gap.mean:+.4f}"),
        f"{gap.low:+.4f} to {gap.high:+.4f}" if result.count > 1 else None,
        *(None if p is None else Cell(p, "<0.001" if p < 0.001 else None) for p in p_values),
        verdict(result, key),
    ]


def verdict(result: Comparison, key: str) -> str:
    within = f"equivalent within {result.margin:g}"
    if not result.told_apart:
        return within if result.equivalent else "cannot be told apart"
    better = "A" if (result.difference.mean < 0) == (key in LOWER_IS_BETTER) else "B"
    return f"{better} is better" + f", but {within}" * result.equivalent
