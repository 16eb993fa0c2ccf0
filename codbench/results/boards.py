"""Which records may be ranked against each other."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from codbench.errors import CodbenchError
from codbench.io.digests import json_digest
from codbench.io.layouts import TRAIN
from codbench.results.record import ImageSet, PromptsUsed, Record
from codbench.results.statistics import over_seeds
from codbench.results.store import slug

CONTROL = "fill"
RANKED_BY = "s_measure"
PROMPT_TYPES = ("", "point", "box", "scribble", "sketch")


class Task(NamedTuple):
    """What a method was given and scored on."""

    synthetic: bool
    prompt_type: int
    test_name: str
    test_fingerprint: str
    prompt_origin: str
    prompt_fingerprint: str


class Kind(NamedTuple):
    """Only records of one kind share a ranking."""

    group: str
    task: Task
    training: str  # the training set's fingerprint; else NOT_STATED or NO_TRAINING
    synthetic: bool


NOT_STATED, NO_TRAINING = "~not stated", "~none"  # they sort after every fingerprint


def kind_of(record: Record) -> Kind:
    test_set, prompts = record.test_set, record.prompts
    task = Task(
        test_set.synthetic,
        PROMPT_TYPES.index(prompts.type if prompts else ""),
        test_set.name,
        test_set.fingerprint,
        *((prompts.origin, prompts.fingerprint) if prompts else ("", "")),
    )
    if record.trained is False:
        training = NO_TRAINING
    else:
        training = record.training_set.fingerprint if record.training_set else NOT_STATED
    return Kind(record.group or "", task, training, record.synthetic)


@dataclass(frozen=True, eq=False)
class Row:
    """One method under one schedule on one task: a record for each seed."""

    seeds: tuple[Record, ...]

    @property
    def first(self) -> Record:
        return self.seeds[0]

    @property
    def is_control(self) -> bool:
        return self.first.method == CONTROL and self.first.trained is False

    @cached_property
    def key(self) -> str:
        """Names this row alone, and is safe in a path."""
        identity = json_digest(_identity(self.first))[:10]
        return f"{slug(self.first.method)}-{slug(self.first.test_set.name)}-{identity}"

    def score(self, key: str) -> float:
        return over_seeds(self.seeds, key)[0]


@dataclass(frozen=True, eq=False)
class Board:
    """Rows of one kind, best first, and those that need no training."""

    example: Record  # of the board's own kind
    rows: tuple[Row, ...]
    has_namesake: bool = False  # another board differs from this one in fingerprints alone

    @property
    def kind(self) -> Kind:
        return kind_of(self.example)

    @property
    def test_set(self) -> ImageSet:
        return self.example.test_set

    @property
    def prompts(self) -> PromptsUsed | None:
        return self.example.prompts

    @property
    def group(self) -> str | None:
        return self.kind.group or None

    @property
    def control(self) -> Row | None:
        return next((row for row in self.rows if row.is_control), None)

    @cached_property
    def key(self) -> str:
        return f"{slug(self.test_set.name)}-{json_digest(self.kind)[:8]}"

    @property
    def training(self) -> str:
        return _training(self.example)

    @property
    def title(self) -> str:
        return describe(self.example) + f" [{self.key[-8:]}]" * self.has_namesake


def _training(record: Record) -> str:
    if record.trained is False:
        return "no training"
    if trained_on := record.training_set:
        standard = trained_on.name == TRAIN and not trained_on.synthetic
        name = "CAMO + COD10K" if standard else trained_on.name
        stated = trained_on.fingerprint.startswith("stated:")
        return f"trained on {name} ({trained_on.extent} images{', as stated' * stated})"
    return "training set not stated"


def describe(record: Record) -> str:
    """A record's kind, in words."""
    parts = [
        f"{record.test_set.name} ({record.test_set.extent} images)",
        record.prompts.description if record.prompts else "no prompt",
        _training(record),
    ]
    marks = ["SYNTHETIC DATA" * record.synthetic, record.group, ", ".join(parts)]
    return ": ".join(filter(None, marks))


def _identity(record: Record) -> tuple[object, ...]:
    return (kind_of(record), record.method, record.schedule or "", record.source)


def make_rows(records: Iterable[Record]) -> list[Row]:
    """Seeds of one experiment become one row, in order of appearance. A copy counts once."""
    experiments: dict[object, dict[int | None, Record]] = defaultdict(dict)
    for record in records:
        seeds = experiments[_identity(record)]
        twin, first = seeds.setdefault(record.seed, record), next(iter(seeds.values()))
        if twin is record and record.recipe != first.recipe:
            raise CodbenchError(
                f"The records of {record.label} on {record.test_set.name} with seeds {first.seed} "
                f"and {record.seed} come from different configs. Run both again, or remove one."
            )
        if twin is not record and twin.scores != record.scores:
            raise CodbenchError(
                f"Two records give different scores for {record.label} on "
                f"{record.test_set.name} with seed {record.seed}. Remove one, or rename its method."
            )
    return [
        Row(tuple(sorted(seeds.values(), key=lambda record: record.seed or 0)))
        for seeds in experiments.values()
    ]


def make_boards(records: Iterable[Record]) -> list[Board]:
    kinds: dict[Kind, list[Row]] = defaultdict(list)
    for row in sorted(make_rows(records), key=lambda row: row.key):
        kinds[kind_of(row.first)].append(row)
    guests = {kind: rows for kind, rows in kinds.items() if kind.training == NO_TRAINING}
    hosting = {(kind.group, kind.task) for kind in kinds if kind not in guests}
    boards = [
        _board(kind, rows, guests)
        for kind, rows in sorted(kinds.items())
        if kind not in guests or (kind.group, kind.task) not in hosting
    ]
    boards.sort(key=_place)
    titles = Counter(board.title for board in boards)
    return [replace(board, has_namesake=titles[board.title] > 1) for board in boards]


def _place(board: Board) -> tuple[object, ...]:
    """Real data come first, and of one test set's boards the fullest."""
    kind, task = board.kind, board.kind.task
    return (kind.synthetic, kind.group, task.prompt_type, task.test_name, -len(board.rows))


def _board(kind: Kind, own: list[Row], guests: dict[Kind, list[Row]]) -> Board:
    untrained = Kind(kind.group, kind.task, NO_TRAINING, kind.task.synthetic)
    rows = own if kind == untrained else own + guests.get(untrained, [])
    if kind.group and not any(row.is_control for row in rows):
        rows = rows + [
            row for row in guests.get(untrained._replace(group=""), []) if row.is_control
        ]
    best_first = sorted(rows, key=lambda row: (-row.score(RANKED_BY), row.key))
    return Board(own[0].first, tuple(best_first))
