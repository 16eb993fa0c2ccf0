"""How tables name and show scores."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from codbench.errors import CodbenchError, suggest
from codbench.metrics.keys import LOWER_IS_BETTER
from codbench.report import escape
from codbench.report.grid import Cell, Grid, ranked
from codbench.results.reported import E_NOT_STATED
from codbench.results.standings import Estimate
from codbench.results.validation import BOARD_KEYS

USUAL_KEYS = ("s_measure", "weighted_f", "e_mean", "mae")
_NAMES = {
    "s_measure": ("S", r"$S_\alpha$"),
    "weighted_f": ("weighted F", r"$F_\beta^w$"),
    "e_mean": ("mean E", r"$E_\phi^\mathrm{mean}$"),
    E_NOT_STATED: ("E (variant not stated)", r"$E_\phi^\mathrm{?}$"),
    "mae": ("MAE", "MAE"),
    "e_max": ("max E", r"$E_\phi^\mathrm{max}$"),
    "e_adaptive": ("adaptive E", r"$E_\phi^\mathrm{adp}$"),
    "f_mean": ("mean F", r"$F_\beta^\mathrm{mean}$"),
    "f_max": ("max F", r"$F_\beta^\mathrm{max}$"),
    "f_adaptive": ("adaptive F", r"$F_\beta^\mathrm{adp}$"),
    "iou": ("IoU", "IoU"),
    "dice": ("Dice", "Dice"),
}
LABELS = {key: label for key, (label, _) in _NAMES.items()}  # in the order of a table's columns


def parse_keys(text: str) -> list[str]:
    """Score keys from a list with commas."""
    keys = list(dict.fromkeys(text.replace(",", " ").split()))
    for key in keys or [""]:
        if key not in BOARD_KEYS:
            raise CodbenchError(f"There is no score '{key}'. {suggest(key, BOARD_KEYS)}")
    return keys


def heading(key: str) -> Cell:
    label, symbol = _NAMES[key]
    arrow = r"$\downarrow$" if key in LOWER_IS_BETTER else r"$\uparrow$"
    return Cell(label, latex=symbol + arrow)


def shown(estimate: Estimate) -> str:
    spread = "" if estimate.spread is None else f" ± {estimate.spread:.3f}"
    return f"{estimate.value:.3f}{spread}"


def shown_interval(estimate: Estimate) -> str:
    return "{:.3f} to {:.3f}".format(*estimate.interval) if estimate.interval else ""


def score_column(key: str, estimates: Collection[Estimate]) -> list[Cell]:
    """Cells with their ranks. An E of unknown variant is never ranked."""
    values = [each.value for each in estimates]
    cells = map(Cell, values) if key == E_NOT_STATED else ranked(values, key in LOWER_IS_BETTER)
    return [replace(cell, text=shown(each)) for cell, each in zip(cells, estimates, strict=True)]


def grid_of(columns: Iterable[tuple[Cell | str, Sequence[Cell | str | float | None]]]) -> Grid:
    """A grid from (heading, entries) pairs, without the columns that are empty."""
    filled = [
        (title, entries)
        for title, entries in columns
        if any(each not in (None, "") for each in entries)
    ]
    return Grid(
        [title for title, _ in filled], list(zip(*(each for _, each in filled), strict=True))
    )


@dataclass(frozen=True)
class Line:
    """A row of a table that has several datasets side by side.

    names: heading -> text, for the leading columns. scores: dataset -> score key -> figure.
    kinds: dataset -> a value that the lines share which may be ranked against each other.
    remarks: (dataset, score key) -> the text of a cell that has no figure.
    """

    names: dict[str, str | None]
    scores: dict[str, dict[str, Estimate]]
    kinds: dict[str, Hashable]
    remarks: dict[tuple[str, str], str] = field(default_factory=dict)


def grouped_grid(lines: list[Line], titles: Mapping[str, str], keys: Sequence[str]) -> Grid:
    """`titles` has a heading for each dataset."""
    names = grid_of((title, [line.names[title] for line in lines]) for title in lines[0].names)
    places = [(dataset, key) for dataset in titles for key in keys]
    columns = [_ranked_within_kinds(lines, dataset, key) for dataset, key in places]
    return Grid(
        [*names.header, *(heading(key) for _, key in places)],
        [[*name, *cells] for name, *cells in zip(names.rows, *columns, strict=True)],
        [""] * len(names.header) + [titles[dataset] for dataset, _ in places],
    )


def _ranked_within_kinds(lines: list[Line], dataset: str, key: str) -> list[Cell]:
    cells = [Cell(None, line.remarks.get((dataset, key))) for line in lines]
    kinds: dict[Hashable, dict[int, Estimate]] = defaultdict(dict)
    for index, line in enumerate(lines):
        if estimate := line.scores.get(dataset, {}).get(key):
            kinds[line.kinds[dataset]][index] = estimate
    for members in kinds.values():
        for index, cell in zip(members, score_column(key, members.values()), strict=True):
            cells[index] = cell
    return cells


def latex_table(grid: Grid, caption: str) -> str:
    """A float that needs booktabs and graphicx, and shrinks to the line's width if it must."""
    return "\n".join(
        [
            r"\begin{table*}[htbp]",
            r"\centering",
            rf"\caption{{{escape.latex(caption)}}}",
            r"\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            grid.latex().rstrip() + "}",
            r"\end{table*}",
            "",
        ]
    )
