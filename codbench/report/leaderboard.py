"""A leaderboard folder: records in, tables out."""

from pathlib import Path

from codbench.io.atomic import write_text
from codbench.results.boards import RANKED_BY, Board, make_boards
from codbench.results.store import read_records

COLUMNS = {"s_measure": "S", "weighted_f": "weighted F", "e_mean": "mean E", "mae": "MAE"}


def _markdown(board: Board) -> str:
    control = board.control
    lines = [["Method", *COLUMNS.values(), *(["S over fill"] if control else [])]]
    lines.append(["---"] * len(lines[0]))
    for row in board.rows:
        gain = [f"{row.score(RANKED_BY) - control.score(RANKED_BY):+.3f}"] if control else []
        lines.append([row.first.method, *(f"{row.score(key):.3f}" for key in COLUMNS), *gain])
    return f"## {board.title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def write_leaderboard(folder: Path) -> str:
    """Write the tables of `folder`/records into `folder`. Returns the measured boards as text."""
    text = "\n".join(map(_markdown, make_boards(read_records(folder / "records"))))
    write_text(folder / "README.md", text)
    return text
