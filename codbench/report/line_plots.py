"""Panels of lines that share one legend."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from codbench.report.escape import plot_label

Line = Sequence[tuple[float | str, float]]  # (x, y); text stands for evenly spaced places
COLUMNS = 3


def line_figure(panels: Mapping[str, Mapping[str, Line]], x_label: str, y_label: str) -> Figure:
    """`panels` is title -> line's name -> points. A name has one colour in every panel."""
    columns, rows = min(len(panels), COLUMNS), -(-len(panels) // COLUMNS)
    figure = Figure(figsize=(max(4.2 * columns, 7), 3.4 * rows + 0.6), layout="constrained")
    names = list(dict.fromkeys(name for lines in panels.values() for name in lines))
    handles = {}
    for place, (title, lines) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, place)
        for name, points in lines.items():
            (handles[name],) = axes.plot(*zip(*points, strict=True), f"o-C{names.index(name)}")
        axes.set(xlabel=plot_label(x_label), ylabel=plot_label(y_label), axisbelow=True)
        axes.set_title(plot_label(title), fontsize=10)
        axes.grid(color="0.9")
    labels = [plot_label(name) for name in handles]
    figure.legend(handles.values(), labels, loc="outside upper center", ncols=3, frameon=False)
    return figure
