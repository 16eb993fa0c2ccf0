"""The toolkit's figure of curves: a panel for each dataset."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle, product
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from codbench.errors import CodbenchError
from codbench.io.atomic import write_bytes
from codbench.report.escape import plot_label
from codbench.report.toolkit.evaluation import Nested
from codbench.report.toolkit.npy import methods_in
from codbench.report.toolkit.sources import select

# mode -> the curves on x and y; without one, x is the threshold
MODES = {
    "pr": ("recall", "precision"),
    "fm": (None, "fmeasure"),
    "em": (None, "em"),
    "iou": (None, "iou"),
    "dice": (None, "dice"),
}
_TITLES = {None: "Threshold", "fmeasure": "F-measure", "em": "E-measure", "iou": "IoU"}
_DASHES = ("-", "--", "-.", ":")
_COLOURS = [colour for colour in matplotlib.colors.TABLEAU_COLORS if colour != "tab:red"]


@dataclass(frozen=True)
class CurvePlot:
    """Aliases may hold Matplotlib's mathematics; other names stay text. `ours` are drawn in red."""

    mode: str = "pr"
    style: Mapping[Any, Any] = field(default_factory=dict)
    dataset_aliases: Mapping[str, str] = field(default_factory=dict)
    method_aliases: Mapping[str, str] = field(default_factory=dict)
    ours: Sequence[str] = ()
    rows: int = 1
    legend_columns: int = 1
    separate_legend: bool = False
    share_y: bool = False

    def save(self, curves: Nested, name: Path) -> list[Path]:
        """A name without a picture's suffix gets .pdf."""
        if name.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
            name = name.with_name(f"{name.name}.pdf")
        try:
            with matplotlib.rc_context(dict(self.style)):
                paths = (name, name.with_stem(f"{name.stem}-legend"))
                figures = dict(zip(paths, self.figures(curves), strict=False))
                for path, figure in figures.items():
                    content = io.BytesIO()
                    figure.savefig(content, format=path.suffix[1:], bbox_inches="tight")
                    write_bytes(path, content.getvalue())
        except (KeyError, ValueError, RuntimeError) as error:  # a setting, or an alias's formula
            raise CodbenchError(f"Matplotlib cannot draw with this style: {error}") from error
        return list(figures)

    def figures(self, curves: Nested) -> list[Figure]:
        """The panels, and then the legend if it is separate."""
        rows = min(self.rows, len(curves))
        columns = -(-len(curves) // rows)
        size = self.style.get("figure.figsize", (4 * columns, 3.5 * rows))
        figure = Figure(figsize=size, layout="constrained")
        panels = figure.subplots(rows, columns, sharey=self.share_y, squeeze=False).ravel()
        looks, lines = self._looks(curves), {}
        x, y = MODES[self.mode]
        for panel, (dataset, methods) in zip(panels, curves.items(), strict=False):
            for method, found in methods.items():
                if missing := [key for key in (x, y) if key and key not in found]:
                    raise CodbenchError(
                        f"{method} on {dataset} has no {missing[0]} curve. "
                        f"Evaluate it with {missing[0]} among the --metric-names."
                    )
                across = found[x] if x else np.linspace(0, 1, 256)
                (lines[method],) = panel.plot(across, found[y], **looks[method])
            panel.set_title(self.dataset_aliases.get(dataset, plot_label(dataset)))
            panel.set(xlabel=_title(x), ylabel=_title(y))
            panel.grid(alpha=0.3)
        for panel in panels[len(curves) :]:
            panel.remove()
        labels = [self.method_aliases.get(method, plot_label(method)) for method in lines]
        holder = Figure(figsize=(0.1, 0.1)) if self.separate_legend else figure
        place: Any = "center" if self.separate_legend else "outside right upper"
        holder.legend(lines.values(), labels, loc=place, ncols=self.legend_columns)
        return [figure, holder] if self.separate_legend else [figure]

    def _looks(self, curves: Nested) -> dict[str, dict[str, Any]]:
        methods = methods_in(curves)
        select(methods, "method", self.ours)
        others = (method for method in methods if method not in self.ours)
        looks: dict[str, dict[str, Any]] = {
            method: dict(linestyle=dashes, color=colour)
            for method, (dashes, colour) in zip(others, cycle(product(_DASHES, _COLOURS)))
        }
        for method, dashes in zip(self.ours, cycle(_DASHES)):
            looks[method] = dict(linestyle=dashes, color="red", linewidth=2.5, zorder=3)
        return looks


def _title(curve: str | None) -> str:
    return _TITLES.get(curve) or str(curve).capitalize()
