"""A record from the scores of a set."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from codbench import __version__
from codbench.errors import CodbenchError, suggest
from codbench.io.layouts import EXPECTED, SYNTHETIC_MARKER, TRAIN, TRAINING_SPLITS
from codbench.results.record import ImageSet, PromptsUsed, Record

if TYPE_CHECKING:
    from codbench.metrics import SetScores
    from codbench.prompts import PromptSet

UNTRAINED = "nothing"
TRAINING_SETS = (TRAIN, *TRAINING_SPLITS, UNTRAINED)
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


@dataclass(frozen=True)
class Statement:
    """What the maker of some maps says about them. `prompts` are the test prompts themselves."""

    trained_on: str | None = None
    prompt_type: str | None = None
    prompt_origin: str | None = None
    prompts: "PromptSet | None" = None
    seed: int | None = None

    def __post_init__(self) -> None:
        for name, value, known in (
            ("training set", self.trained_on, TRAINING_SETS),
            ("prompt type", self.prompt_type, _choices("type")),
            ("prompt origin", self.prompt_origin, _choices("origin")),
        ):
            if value is not None and value not in known:
                raise CodbenchError(f"There is no {name} {value!r}. {suggest(value, known)}")
        if not self.prompt_type and (self.prompt_origin or self.prompts is not None):
            raise CodbenchError("Say which type the prompts were, with --prompt-type.")
        if self.prompts is not None and self.prompt_origin not in (None, self.prompts.origin):
            raise CodbenchError(f"The origin of {self.prompts.name} is {self.prompts.origin}.")

    def record(self, scores: "SetScores", method: str, dataset: str, masks: Path) -> Record:
        """The record of `method`'s maps, scored against the folder `masks`."""
        expected = EXPECTED.get(dataset)
        if expected and scores.n > expected:
            raise CodbenchError(
                f"{dataset} has {expected} images, and {masks} has {scores.n}. "
                "Give this set another name, with --dataset."
            )
        if dataset == self.trained_on or (self.trained_on == TRAIN and dataset in TRAINING_SPLITS):
            raise CodbenchError(f"{method} trained on {dataset}, so it gets no record there.")
        return make_record(
            scores,
            method=method,
            test_name=dataset,
            expected=expected,
            synthetic=(masks.parent / SYNTHETIC_MARKER).exists(),
            source="maps",
            seed=self.seed,
            trained=self.trained_on and self.trained_on != UNTRAINED,
            training_set=self._training_set(),
            prompts=self._prompts_used(method, scores.names),
            versions={"codbench": __version__},
        )

    def _training_set(self) -> ImageSet | None:
        if self.trained_on is None or self.trained_on == UNTRAINED:
            return None
        size = EXPECTED[self.trained_on]
        fingerprint = f"stated:{self.trained_on}"
        return ImageSet(name=self.trained_on, count=size, expected=size, fingerprint=fingerprint)

    def _prompts_used(self, method: str, names: list[str]) -> PromptsUsed | None:
        kind: Any = self.prompt_type
        if kind is None:
            return None
        if self.prompts is None:  # unseen prompts are the same as nobody else's
            name, origin = f"{method}'s own", self.prompt_origin or "not stated"
            fingerprint = f"stated:{method}"
        else:
            name, origin = self.prompts.name, self.prompts.origin
            fingerprint = self.prompts.fingerprint(names, kind)
        return PromptsUsed.model_validate(
            dict(type=kind, origin=origin, name=name, fingerprint=fingerprint)
        )


def _choices(field: str) -> tuple[str, ...]:
    return get_args(PromptsUsed.model_fields[field].annotation)


def _rounded(lists: dict[str, list[float]]) -> dict[str, list[float]]:
    return {key: [round(value, DECIMALS) for value in values] for key, values in lists.items()}
