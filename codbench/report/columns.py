"""How tables name and show scores."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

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


def score_column(key: str, estimates: Sequence[Estimate | None]) -> list[Cell]:
    """Cells with their ranks. An E of unknown variant is never ranked."""
    values = [each and each.value for each in estimates]
    cells = map(Cell, values) if key == E_NOT_STATED else ranked(values, key in LOWER_IS_BETTER)
    return [
        replace(cell, text=each and shown(each))
        for cell, each in zip(cells, estimates, strict=True)
    ]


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


def latex_table(grid: Grid, caption: str) -> str:
    """A float that needs booktabs and graphicx, and shrinks to the line's width if it must."""
    return "\n".join(
        [
            r"\begin{table*}[htbp]",
            r"\centering",
            rf"\caption{{{escape.latex(caption)}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            grid.latex().rstrip() + "}",
            r"\end{table*}",
            "",
        ]
    )
