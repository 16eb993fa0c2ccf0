"""What the steps that report on a suite's records have in common."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from codbench.io.atomic import write_bytes, write_text
from codbench.report.grid import Grid
from codbench.results.boards import Row, make_rows
from codbench.results.store import slug

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from codbench.bench.suite import SuiteRun

FOLDER = "findings"


@dataclass(frozen=True)
class Finding:
    title: str
    note: str
    grid: Grid
    figure: "Figure | None" = None


class FindingStep:
    """Prints a table, and writes it with its plot to findings/. A subclass writes `find`."""

    def find(self, rows: Sequence[Row], run: "SuiteRun") -> Finding | str | None:
        """A sentence, or None, if the records hold nothing to show."""
        raise NotImplementedError

    def __call__(self, run: "SuiteRun") -> str | None:
        from codbench.report import escape
        from codbench.report.analysis.plots import encode

        found = self.find(make_rows(run.records), run) if run.records else None
        if not isinstance(found, Finding):
            return found
        folder, name = run.out / FOLDER, slug(found.title)
        page = [f"# {escape.markdown(found.title)}\n", found.note + "\n", found.grid.markdown()]
        if found.figure:
            write_bytes(folder / f"{name}.png", encode(found.figure, "png"))
            page.append(f"![{escape.markdown(found.title)}]({name}.png)\n")
        write_text(folder / f"{name}.md", "\n".join(page))
        found.grid.write(folder / f"{name}.csv")
        return f"{found.title}. {found.note}\n\n{found.grid.text()}"


def tested_on(row: Row) -> str:
    test_set = row.first.test_set
    return f"{test_set.name} ({test_set.extent})"


def distinct(values: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(values))
