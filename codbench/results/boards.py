"""Which records may be ranked against each other."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from codbench.results.record import ImageSet, PromptsUsed, Record

CONTROL = "fill"
RANKED_BY = "s_measure"


@dataclass(frozen=True, eq=False)
class Row:
    """One method under one schedule: a record for each seed."""

    seeds: tuple[Record, ...]

    @property
    def first(self) -> Record:
        return self.seeds[0]

    def score(self, key: str) -> float:
        return fmean(seed.scores[key] for seed in self.seeds)


@dataclass(frozen=True, eq=False)
class Board:
    """Rows of one kind, best first."""

    group: str | None
    training_set: ImageSet | None
    test_set: ImageSet
    prompts: PromptsUsed | None
    rows: tuple[Row, ...]

    @property
    def control(self) -> Row | None:
        return next((row for row in self.rows if row.first.method == CONTROL), None)

    @property
    def title(self) -> str:
        parts = [f"{self.test_set.name} ({self.test_set.extent} images)"]
        if self.prompts:
            parts.append(f"{self.prompts.origin} {self.prompts.type} ({self.prompts.name})")
        if self.training_set:
            parts.append(f"trained on {self.training_set.name} ({self.training_set.extent})")
        if self.group:
            parts.append(f"ablation: {self.group}")
        if any(row.first.synthetic for row in self.rows):
            parts.append("SYNTHETIC data")
        return ", ".join(parts)


def _task(record: Record) -> tuple[str, ...]:
    prompts = record.prompts
    prompted = (prompts.type, prompts.origin, prompts.fingerprint) if prompts else ()
    return (record.test_set.name, record.test_set.fingerprint, *prompted)


def make_boards(records: Iterable[Record]) -> list[Board]:
    records = list(records)
    kinds = defaultdict(list)
    for record in records:
        if record.trained is not False:
            training = record.training_set.fingerprint if record.training_set else ""
            kinds[record.group or "", _task(record), training].append(record)
    for record in records:
        if record.trained is False:
            homes = [kind for kind in kinds if kind[1] == _task(record)]
            for kind in homes or [(record.group or "", _task(record), "")]:
                kinds[kind].append(record)
    boards = []
    for (group, *_), members in sorted(kinds.items()):
        seeds = defaultdict(list)
        for record in members:
            seeds[record.method, record.schedule].append(record)
        rows = sorted(
            (Row(tuple(each)) for each in seeds.values()), key=lambda row: -row.score(RANKED_BY)
        )
        first = members[0]
        boards.append(
            Board(group or None, first.training_set, first.test_set, first.prompts, tuple(rows))
        )
    return boards
