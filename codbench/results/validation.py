"""What must hold within a record, and between records, for them to be trusted."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from statistics import fmean

from codbench.errors import CodbenchError, some
from codbench.io.layouts import EXPECTED
from codbench.metrics.keys import CURVE_KEYS, OVERLAP_KEYS, SCORE_KEYS
from codbench.results.record import ImageSet, Record

THRESHOLDS = 256
TOLERANCE = 2e-5  # per-image scores and curves are stored rounded
BOARD_KEYS = SCORE_KEYS + OVERLAP_KEYS  # the scores that boards show; the last are optional
_FROM_CURVES: dict[str, tuple[str, Callable[[list[float]], float]]] = {
    "e_mean": ("e", fmean),
    "f_mean": ("f", fmean),
    "e_max": ("e", max),
    "f_max": ("f", max),
}


def first_flaw(record: Record) -> str | None:
    """What is wrong with a record, as a clause."""
    return next(_flaws(record), None)


def _flaws(record: Record) -> Iterator[str]:
    """Each check relies on those before it."""
    count = record.test_set.count
    if not record.method.strip():
        yield "its method has no name"
    if not count or {len(record.names), len(set(record.names))} != {count}:
        yield f"its test set counts {count} images, and it names {len(set(record.names))}"
    if record.test_set.expected is not None and count > record.test_set.expected:
        yield f"it has {count} images of a set of {record.test_set.expected}"
    for key in CURVE_KEYS:
        if len(record.curves.get(key, ())) != THRESHOLDS:
            yield f"its curve {key} needs {THRESHOLDS} values"
    for key in BOARD_KEYS:
        if key in OVERLAP_KEYS and key not in record.scores:
            continue
        if key not in record.scores or len(record.per_image.get(key, ())) != count:
            yield f"{key} needs a total, and a value for each of the {count} images"
        yield from _score_flaws(record, key)


def _score_flaws(record: Record, key: str) -> Iterator[str]:
    total, values = record.scores[key], record.per_image[key]
    # E divides by one pixel fewer than the image has, so a perfect map scores just above 1.
    if min(values) < -TOLERANCE or max(values) > (2 if key.startswith("e_") else 1 + TOLERANCE):
        yield f"{key} runs from {min(values)} to {max(values)}"
    mean = sum(values) / len(values)
    if abs(total - mean) > TOLERANCE:
        yield f"{key} is {total:.5f}, and its per-image scores give {mean:.5f}"
    if key in _FROM_CURVES:
        curve, summary = _FROM_CURVES[key]
        from_curve = summary(record.curves[curve])
        if abs(total - from_curve) > TOLERANCE:
            yield f"{key} is {total:.5f}, and its curve gives {from_curve:.5f}"


def check_image_sets(records: Mapping[Path, Record]) -> None:
    """A fingerprint stands for one list of images, and a standard name for its standard size."""
    first_with: dict[str, tuple[Path, list[str]]] = {}
    for path, record in records.items():
        test_set = record.test_set
        full_size = EXPECTED.get(test_set.name)
        if full_size and not test_set.synthetic and test_set.expected != full_size:
            raise CodbenchError(
                f"{path} must give {full_size} as the expected size of {test_set.name}, "
                f"not {test_set.expected}."
            )
        names = sorted(record.names)
        other, other_names = first_with.setdefault(test_set.fingerprint, (path, names))
        if names != other_names:
            raise CodbenchError(
                f"{path} and {other} claim the same test set, but only one of them has "
                f"{some(sorted(set(names) ^ set(other_names)), 3)}."
            )


def require_one_test_set(records: Iterable[Record]) -> ImageSet:
    by_fingerprint = {record.test_set.fingerprint: record for record in records}
    if len(by_fingerprint) > 1:
        listed = "; ".join(
            f"{each.label} on {each.test_set.name}, {each.test_set.extent} images, "
            f"fingerprint {fingerprint[:8]}"
            for fingerprint, each in by_fingerprint.items()
        )
        raise CodbenchError(f"These runs were scored on different images or masks: {listed}.")
    return next(iter(by_fingerprint.values())).test_set
