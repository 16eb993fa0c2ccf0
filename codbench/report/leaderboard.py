"""A leaderboard folder: records and reported figures in, tables and a site out."""

from collections.abc import Iterable
from pathlib import Path

from codbench.errors import CodbenchError, some
from codbench.io.atomic import write_text
from codbench.io.text import read_text
from codbench.report import board_tables, reported_tables
from codbench.report.site import site_files
from codbench.results.folder import Leaderboard, read_leaderboard

SITE = "site"
_STAMP = "Made by codbench leaderboard; edits will be lost."
_FIRST_LINES = {
    ".md": f"<!-- {_STAMP} -->\n",
    ".html": f"<!-- {_STAMP} -->\n",
    ".css": f"/* {_STAMP} */\n",
    ".js": f"// {_STAMP}\n",
    ".tex": f"% {_STAMP} Needs booktabs and graphicx.\n",
}
_CSV_START = "board,leaks,rank,"
_REPORTED_TABLES = {
    "reported.md": reported_tables.as_markdown,
    "reported.tex": reported_tables.as_latex,
}


def write_leaderboard(folder: Path) -> str:
    """Write the tables and the site into `folder`. Returns the measured boards as text."""
    leaderboard = read_leaderboard(folder)
    pages = {f"{SITE}/{name}": text for name, text in site_files(leaderboard)}
    files = _stamped(folder, _tables(leaderboard) | pages)
    present = {path: read_text(path) for path in files if path.exists()}
    if foreign := [path for path, text in present.items() if not _is_generated(text)]:
        raise CodbenchError(
            f"codbench did not make {some(foreign, 3)}, and will not write over it. "
            "Move it, or choose another folder."
        )
    for path, text in files.items():
        if present.get(path) != text:
            write_text(path, text, durable=False)
    earlier = [*(folder / SITE).rglob("*.html"), *(folder / name for name in _REPORTED_TABLES)]
    for path in _generated(path for path in earlier if path not in files):
        path.unlink()
    return board_tables.as_text(leaderboard)


def check_leaderboard(folder: Path) -> int:
    """Raise if an input is invalid or a table is stale. Returns the number of boards."""
    leaderboard = read_leaderboard(folder)
    files = _stamped(folder, _tables(leaderboard))
    stale = [path for path, text in files.items() if not path.exists() or read_text(path) != text]
    stale += _generated(folder / name for name in _REPORTED_TABLES if folder / name not in files)
    if stale:
        raise CodbenchError(f"These tables are stale: {some(stale)}. Run codbench leaderboard.")
    return len(leaderboard.rankings)


def _tables(leaderboard: Leaderboard) -> dict[str, str]:
    tables = {
        "README.md": board_tables.as_markdown(leaderboard),
        "leaderboard.csv": board_tables.as_csv(leaderboard),
        "leaderboard.tex": board_tables.as_latex(leaderboard),
    }
    if leaderboard.reported:
        tables |= {name: write(leaderboard.reported) for name, write in _REPORTED_TABLES.items()}
    return tables


def _stamped(folder: Path, files: dict[str, str]) -> dict[Path, str]:
    return {
        folder / name: _FIRST_LINES.get(Path(name).suffix, "") + text
        for name, text in files.items()
    }


def _is_generated(text: str) -> bool:
    return text.startswith((*_FIRST_LINES.values(), _CSV_START))


def _generated(paths: Iterable[Path]) -> list[Path]:
    return [path for path in paths if path.is_file() and _is_generated(read_text(path))]
