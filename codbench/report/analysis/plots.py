"""The report's figures. They are built without pyplot, so they need no display."""

import io
from collections.abc import Mapping, Sequence
from textwrap import fill

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from codbench.report.analysis.groups import Groups
from codbench.report.columns import LABELS
from codbench.report.escape import plot_label

BINS = 20
PANEL_INCHES = 1.9


def per_image_figure(scores: Mapping[str, np.ndarray], keys: Sequence[str]) -> Figure:
    """Each image's scores above, and their histograms below. `scores` is method -> (keys, N)."""
    figure = Figure(figsize=(3.2 * len(keys), 5.8), layout="constrained")
    axes = figure.subplots(2, len(keys), squeeze=False)
    for column, (key, (scatter, histogram)) in enumerate(zip(keys, axes.T, strict=True)):
        values = [table[column] for table in scores.values()]
        edges = np.histogram_bin_edges(np.concatenate(values), BINS)
        dots = [scatter.scatter(range(len(each)), each, s=8, alpha=0.6) for each in values]
        for each in values:
            histogram.hist(each, edges, histtype="step", linewidth=1.5)
        scatter.set(xlabel="image, in order of name", ylabel=LABELS[key])
        histogram.set(xlabel=LABELS[key], ylabel="images")
    _add_legend(figure, dots, list(scores))
    return figure


def group_figure(scores: Mapping[str, np.ndarray], groups: Groups, key: str) -> Figure:
    """Each group's mean. `scores` is method -> (N,)."""
    figure = Figure(figsize=(8, 1.3 + 0.2 * (len(groups) + len(scores))), layout="constrained")
    axes = figure.subplots()
    dots = [
        axes.scatter([each[places].mean() for places in groups.values()], range(len(groups)))
        for each in scores.values()
    ]
    titles = [f"{title}, n = {len(places)}" for title, places in groups.items()]
    axes.set_yticks(range(len(groups)), titles)
    axes.set(xlabel=LABELS[key], ylim=(len(groups) - 0.5, -0.5), axisbelow=True)
    axes.grid(color="0.9")
    _add_legend(figure, dots, list(scores))
    return figure


def picture_figure(rows: Sequence[Sequence[tuple[str, np.ndarray]]]) -> Figure:
    """A grid of (caption, picture). A picture is RGB uint8, or (H, W) from 0 to 1."""
    columns = max(map(len, rows))
    size = (PANEL_INCHES * columns, PANEL_INCHES * len(rows))
    figure = Figure(figsize=size)
    spacing = dict(left=0.01, right=0.99, bottom=0.05 / size[1], top=1 - 0.4 / size[1])
    grid = figure.add_gridspec(len(rows), columns, wspace=0.04, hspace=0.3, **spacing)
    for y, row in enumerate(rows):
        for x, (caption, picture) in enumerate(row):
            axes = figure.add_subplot(grid[y, x])
            axes.imshow(picture, cmap="gray", vmin=0, vmax=1)
            axes.set_title(fill(plot_label(caption), 30), fontsize=7, pad=3)
            axes.set_axis_off()
    return figure


def encode(figure: Figure, suffix: str) -> bytes:
    output = io.BytesIO()
    figure.savefig(output, format=suffix, dpi=150)
    return output.getvalue()


def _add_legend(figure: Figure, handles: Sequence[Artist], labels: list[str]) -> None:
    columns = 1 if max(map(len, labels)) > 35 else 3
    figure.legend(
        handles, map(plot_label, labels), loc="outside upper center", ncols=columns, frameon=False
    )
