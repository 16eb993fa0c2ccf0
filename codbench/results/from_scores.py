"""A record from the scores of a set."""

from typing import TYPE_CHECKING, Any

from codbench.errors import CodbenchError
from codbench.results.record import ImageSet, Record

if TYPE_CHECKING:
    from codbench.metrics import SetScores

DECIMALS = 6  # of per-image scores and curves, which make up most of a record's size


def make_record(
    scores: "SetScores",
    *,
    method: str,
    test_name: str,
    expected: int | None = None,
    synthetic: bool = False,
    **record_fields: Any,
) -> Record:
    """`expected` is the size of the whole split. `record_fields` are further fields of Record."""
    if not scores.masks_fingerprint:
        raise CodbenchError("A record needs the scores of a detailed Tally.")
    return Record(
        method=method,
        test_set=ImageSet(
            name=test_name,
            count=scores.n,
            expected=expected,
            fingerprint=scores.masks_fingerprint,
            synthetic=synthetic,
        ),
        scores=scores.scores,
        names=scores.names,
        per_image=_rounded(scores.per_image),
        curves=_rounded(scores.curves),
        maps_fingerprint=scores.maps_fingerprint,
        **record_fields,
    )


def _rounded(lists: dict[str, list[float]]) -> dict[str, list[float]]:
    return {key: [round(value, DECIMALS) for value in values] for key, values in lists.items()}
