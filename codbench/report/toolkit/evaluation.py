"""Our scores under the toolkit's names."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from codbench.errors import CodbenchError, suggest
from codbench.metrics import SetScores
from codbench.metrics.folders import score_matches
from codbench.metrics.thresholds import ADAPTIVE, CURVE, POOLED_FORMULAS, Confusion
from codbench.progress import say
from codbench.report.escape import plain
from codbench.report.score_sheet import notes
from codbench.report.toolkit.sources import Sources

Nested = dict[str, dict[str, dict[str, Any]]]  # dataset -> method -> key -> a value or a curve

# Each maps the toolkit's name to ours.
SINGLE = {"sm": "s_measure", "wfm": "weighted_f", "mae": "mae", "msiou": "msiou"}
SWEPT = {"em": "e", "fmeasure": "f", "f1": "dice"} | {
    key: key for key in ("precision", "recall", "iou", "dice", "specificity")
}
POOLED = {"bif1": "dice", "bioa": "accuracy"} | {
    f"bi{key}": key for key in ("precision", "recall", "iou", "kappa")
}


def evaluate(
    sources: Sources,
    names: Sequence[str],
    decimals: int,
    allow_missing: bool = False,
    workers: int | None = None,
) -> tuple[Nested, Nested]:
    """The rounded metrics and the curves. A video dataset's are the means over its sequences."""
    _check(names)
    matches = sources.matches(allow_missing)
    rare = ["msiou"] * ("msiou" in names)
    results = score_matches(matches, rare=rare, detailed=False, workers=workers)
    metrics: Nested = {}
    curves: Nested = {}
    for dataset, method in sources.pairs():
        parts = [part for part in results if part[:2] == (dataset, method)]
        sets = [results[part] for part in parts]
        for note in notes(f"{method} on {dataset}", matches[parts[0]], *sets):
            say(plain(note))
        values, by_name = _translated(sets, names)
        rounded = {key: round(float(value), decimals) for key, value in values.items()}
        metrics.setdefault(dataset, {})[method] = rounded
        curves.setdefault(dataset, {})[method] = by_name
    return metrics, curves


def _check(names: Sequence[str]) -> None:
    known = SINGLE | SWEPT | POOLED
    for name in names:
        if name not in known:
            raise CodbenchError(f"There is no metric {name!r}. {suggest(name, known)}")


def _translated(
    sets: list[SetScores], names: Sequence[str]
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    values, curves = {}, {}
    for name in names:
        if name in SINGLE:
            values[name] = np.mean([scores.scores[SINGLE[name]] for scores in sets])
        elif name in POOLED:
            pixels = Confusion(*np.transpose([scores.at_half for scores in sets]))
            values[name] = POOLED_FORMULAS[POOLED[name]](pixels).mean()
        else:
            sweep = np.mean([scores.sweeps[SWEPT[name]] for scores in sets], axis=0)
            curves[name] = curve = sweep[CURVE]
            values[f"max{name}"], values[f"avg{name}"] = curve.max(), curve.mean()
            values[f"adp{name}"] = sweep[ADAPTIVE]
    return values, curves
