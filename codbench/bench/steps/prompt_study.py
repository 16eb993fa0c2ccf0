"""The comparison of prompts: by type, by roughness, by drawing time, and the paper's checks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from codbench.bench.steps._findings import Finding, FindingStep, distinct, tested_on
from codbench.prompts import PROMPT_TYPES, read_prompts
from codbench.registry import SUITE_STEPS
from codbench.report.columns import LABELS
from codbench.report.grid import Cell, Entry, Grid
from codbench.results.boards import Row, kind_of
from codbench.results.record import PromptsUsed
from codbench.results.statistics import compare_runs, per_image

if TYPE_CHECKING:
    from codbench.bench.suite import SuiteRun

KEY = "s_measure"
LEVELS = ("careful", "rough", "sloppy")
CHECKS = ("wrong-place", "empty")
TIME_BINS = 4


@SUITE_STEPS.register_module()
class PromptTypes(FindingStep):
    """Model by prompt type by prompt source, with each model's gain over `fill`."""

    def __init__(self, leave_out: Sequence[str] = ("careful", "sloppy", *CHECKS)) -> None:
        self.leave_out = leave_out

    def find(self, rows: Sequence[Row], run: "SuiteRun") -> Finding | None:
        from codbench.report.line_plots import line_figure

        keys = (KEY, "weighted_f", "e_mean", "mae")
        lines: list[list[Entry]] = []
        panels: dict = defaultdict(lambda: defaultdict(list))
        for row, prompts in _prompted(rows):
            if prompts.name not in self.leave_out:
                source, model = f"{prompts.name} ({prompts.origin})", row.first.label
                scores = [*map(row.score, keys), *_gain(row, _control(row, rows))]
                lines.append([tested_on(row), source, prompts.type, model, *scores])
                panels[f"{tested_on(row)}, {source}"][model].append((prompts.type, row.score(KEY)))
        if not lines:
            return None
        header = ["Test set", "Prompts", "Type", "Model", *(LABELS[key] for key in keys)]
        varied = {title: each for title, each in panels.items() if max(map(len, each.values())) > 1}
        return Finding(
            "Prompt types",
            "The gain is in S, over `fill` on the same prompts, with its paired 95% interval. "
            "Simulated prompts are made from the mask, and do not compare with others.",
            Grid([*header, "Gain", "Interval"], lines),
            line_figure(varied or panels, "prompt type", LABELS[KEY]),
        )


@SUITE_STEPS.register_module()
class Roughness(FindingStep):
    """Accuracy against how well a simulated sketch fits, for the given styles."""

    def __init__(self, styles: Sequence[str] = LEVELS) -> None:
        self.styles = styles

    def find(self, rows: Sequence[Row], run: "SuiteRun") -> Finding | None:
        from codbench.report.line_plots import line_figure

        points = [
            (row, prompts.name, control)
            for row, prompts in _prompted(rows)
            if prompts.type == "sketch" and prompts.name in self.styles
            if (control := _control(row, rows))
        ]
        points.sort(key=lambda point: (tested_on(point[0]), -point[2].score("iou")))
        lines: list[list[Entry]] = []
        panels: dict = defaultdict(lambda: defaultdict(list))
        for row, style, control in points:
            fit, model, score = control.score("iou"), row.first.label, row.score(KEY)
            lines.append([tested_on(row), style, fit, model, score, *_gain(row, control)])
            panels[tested_on(row)][model].append((fit, score))
        if not lines:
            return None
        return Finding(
            "Accuracy against roughness",
            "Simulated sketches. Their fit is the mean IoU of the filled sketch with the mask.",
            Grid(["Test set", "Sketch", "Fit", "Model", LABELS[KEY], "Gain", "Interval"], lines),
            line_figure(panels, "IoU of the filled sketch", LABELS[KEY]),
        )


@SUITE_STEPS.register_module()
class DrawingTime(FindingStep):
    """Accuracy against drawing time, for the prompts that record it."""

    def find(self, rows: Sequence[Row], run: "SuiteRun") -> Finding | str:
        from codbench.report.line_plots import line_figure

        lines: list[list[Entry]] = []
        panels: dict = defaultdict(lambda: defaultdict(list))
        for row, prompts in _prompted(rows):
            seconds = _seconds(row, prompts, run)
            timed = np.flatnonzero(np.isfinite(seconds))
            quickest_first = timed[seconds[timed].argsort(kind="stable")]
            scores, model = per_image(row.seeds, KEY), row.first.label
            for part in filter(len, np.array_split(quickest_first, TIME_BINS)):
                point = float(np.median(seconds[part])), float(scores[part].mean())
                median = Cell(point[0], f"{point[0]:.1f}")
                source = prompts.description
                lines.append([tested_on(row), source, model, len(part), median, point[1]])
                panels[f"{tested_on(row)}\n{source}"][model].append(point)
        if not lines:
            return "Accuracy against drawing time: none of these prompts records a time.\n"
        return Finding(
            "Accuracy against drawing time",
            "The images in quarters, by the time spent on all their marks. "
            "A slow drawing may mean a hard image as well as a careful hand.",
            Grid(["Test set", "Prompts", "Model", "Images", "Median seconds", LABELS[KEY]], lines),
            line_figure(panels, "median seconds", LABELS[KEY]),
        )


@SUITE_STEPS.register_module()
class PromptChecks(FindingStep):
    """Whether a model obeys its prompt: with one in the wrong place or none, it finds nothing."""

    def __init__(self, beside: str = "rough") -> None:
        self.styles = (beside, *CHECKS)

    def find(self, rows: Sequence[Row], run: "SuiteRun") -> Finding | None:
        found: dict[tuple[str, str, str], dict[str, float]] = defaultdict(dict)
        for row, prompts in _prompted(rows):
            found[tested_on(row), prompts.type, row.first.label][prompts.name] = row.score("iou")
        lines: list[list[Entry]] = [
            [*names, *map(overlaps.get, self.styles)]
            for names, overlaps in found.items()
            if overlaps.keys() & CHECKS
        ]
        if not lines:
            return None
        return Finding(
            "Wrong and empty prompts",
            "Mean IoU with the true object. A model that follows its prompt scores near 0 on both.",
            Grid(["Test set", "Type", "Model", *self.styles], lines),
        )


def _prompted(rows: Sequence[Row]) -> Iterator[tuple[Row, PromptsUsed]]:
    """By test set and source as they first appear, then by type."""
    pairs = [(row, row.first.prompts) for row in rows if row.first.prompts]
    sets = distinct(row.first.test_set.name for row in rows)
    sources = distinct(prompts.name for _, prompts in pairs)

    def place(pair: tuple[Row, PromptsUsed]) -> tuple:
        row, prompts = pair
        return (
            sets.index(row.first.test_set.name),
            sources.index(prompts.name),
            PROMPT_TYPES.index(prompts.type),
            not row.is_control,
        )

    return iter(sorted(pairs, key=place))


def _control(row: Row, rows: Sequence[Row]) -> Row | None:
    task = kind_of(row.first).task
    return next((r for r in rows if r.is_control and kind_of(r.first).task == task), None)


def _gain(row: Row, control: Row | None) -> list[Entry]:
    if control is None or control is row:
        return [None, None]
    gain = compare_runs(row.seeds, control.seeds, KEY).difference
    return [Cell(gain.mean, f"{gain.mean:+z.3f}"), f"({gain.low:+z.3f}, {gain.high:+z.3f})"]


def _seconds(row: Row, prompts: PromptsUsed, run: "SuiteRun") -> np.ndarray:
    """(N,) by sorted name, from the suite's copy of the prompts; NaN where there is no time."""
    copy = next((run.out / "prompts").glob(f"*-{prompts.fingerprint}.json"), None)
    if copy is None or prompts.origin == "simulated":
        return np.full(len(row.first.names), np.nan)
    drawn = read_prompts(copy)
    return np.array([drawn.seconds(name) for name in sorted(row.first.names)], float)
