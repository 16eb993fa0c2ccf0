"""A board's ranking, with the noise in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, repeat

import numpy as np

from codbench.results.boards import RANKED_BY, Board, Row
from codbench.results.leaks import Leak, leaked_images
from codbench.results.statistics import (
    bootstrap_bounds,
    compare_seeds,
    mean_and_spread,
    per_seed,
)
from codbench.results.validation import BOARD_KEYS


@dataclass(frozen=True)
class Estimate:
    """A score's mean over seeds, its standard deviation over them, and its interval over images."""

    value: float
    spread: float | None = None
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class Standing:
    """`ties` are the ranks of the neighbours that this row cannot be told from."""

    row: Row
    rank: int
    scores: dict[str, Estimate]
    ties: list[int]
    gain: float | None  # in the ranking score, over the control


@dataclass(frozen=True)
class Ranking:
    """`without_leaks` is empty when no image leaked, or all did."""

    board: Board
    keys: list[str]
    standings: list[Standing]
    leaked: list[str]
    without_leaks: list[Standing]


def rank(board: Board, leaks: Sequence[Leak] = ()) -> Ranking:
    records = [seed for row in board.rows for seed in row.seeds]
    keys = [key for key in BOARD_KEYS if all(key in record.scores for record in records)]
    tables = [per_seed(row.seeds, keys) for row in board.rows]
    leaked = {name for record in records for name in leaked_images(record, leaks)}
    kept = np.array([name not in leaked for name in sorted(records[0].names)])
    clean = []
    if leaked and kept.any():
        clean = _standings(board, keys, [table[..., kept] for table in tables])
    return Ranking(board, keys, _standings(board, keys, tables), sorted(leaked), clean)


def _standings(board: Board, keys: list[str], tables: list[np.ndarray]) -> list[Standing]:
    """`tables` has (seeds, keys, images) scores for each of the board's rows."""
    scores = [dict(zip(keys, each, strict=True)) for each in _estimates(tables)]
    values = [each[RANKED_BY].value for each in scores]
    order = sorted(range(len(tables)), key=lambda index: -values[index])
    ranked = [tables[index][:, keys.index(RANKED_BY)] for index in order]
    # tied[n] is about the ranks n and n + 1
    tied = [False, *(not compare_seeds(a, b).told_apart for a, b in pairwise(ranked)), False]
    control = values[board.rows.index(board.control)] if board.control else None
    return [
        Standing(
            board.rows[index],
            place,
            scores[index],
            [place - 1] * tied[place - 1] + [place + 1] * tied[place],
            None if control is None or board.rows[index].is_control else values[index] - control,
        )
        for place, index in enumerate(order, 1)
    ]


def _estimates(tables: list[np.ndarray]) -> list[list[Estimate]]:
    images = np.concatenate([table.mean(axis=0) for table in tables])
    several = images.shape[1] > 1
    intervals = map(tuple, bootstrap_bounds(images).T.tolist()) if several else repeat(None)
    return [
        [
            Estimate(*mean_and_spread(totals), next(intervals))
            for totals in table.mean(axis=2).T.tolist()
        ]
        for table in tables
    ]
