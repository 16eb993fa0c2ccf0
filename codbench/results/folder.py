"""Everything that a leaderboard folder holds, read and checked."""

from dataclasses import dataclass
from pathlib import Path

from codbench.errors import CodbenchError
from codbench.results.boards import Row, make_boards
from codbench.results.leaks import read_leaks
from codbench.results.record import Record
from codbench.results.reported import ReportedTable, read_reported
from codbench.results.rescored import read_rescored
from codbench.results.standings import Ranking, rank
from codbench.results.store import read_record_files
from codbench.results.validation import check_image_sets

RECORDS = "records"


@dataclass(frozen=True)
class Origin:
    path: str  # within the leaderboard folder
    rescored: bool


@dataclass(frozen=True)
class Leaderboard:
    rankings: list[Ranking]
    reported: list[ReportedTable]
    _origins: dict[int, Origin]  # by a record's id, since records cannot be hashed

    def origin(self, record: Record) -> Origin:
        return self._origins[id(record)]

    def evidence(self, row: Row) -> str:
        rescored = all(self.origin(seed).rescored for seed in row.seeds)
        return "rescored" if rescored else "self-reported"


def read_leaderboard(folder: Path) -> Leaderboard:
    if not folder.is_dir():
        raise CodbenchError(
            f"There is no folder {folder}. Pass --out with the one that holds {RECORDS}/."
        )
    records = read_record_files(folder / RECORDS) if (folder / RECORDS).is_dir() else {}
    check_image_sets(records)
    leaks, rescored = read_leaks(folder / "leaks.json"), read_rescored(folder)
    return Leaderboard(
        [rank(board, leaks) for board in make_boards(records.values())],
        read_reported(folder / "reported"),
        {
            id(record): Origin(path.relative_to(folder).as_posix(), record in rescored)
            for path, record in records.items()
        },
    )


def folder_of(record_file: Path) -> Path | None:
    """The leaderboard folder that a record lies in, if any."""
    return next((up.parent for up in record_file.resolve().parents if up.name == RECORDS), None)
