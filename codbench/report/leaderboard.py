"""A leaderboard folder: records and reported figures in, tables and a site out."""

from pathlib import Path

from codbench.errors import CodbenchError, some
from codbench.io.atomic import write_text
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
    changed = [path for path, text in files.items() if not _is_current(path, text)]
    if foreign := [path for path in changed if path.exists() and not _is_generated(path)]:
        raise CodbenchError(
            f"codbench did not make {some(foreign, 3)}, and will not write over it. "
            "Move it, or choose another folder."
        )
    for path in changed:
        write_text(path, files[path], durable=False)
    earlier = [*(folder / SITE).rglob("*.html"), *(folder / name for name in _REPORTED_TABLES)]
    for path in earlier:
        if path not in files and _is_generated(path):
            path.unlink()
    return board_tables.as_text(leaderboard)


def check_leaderboard(folder: Path) -> int:
    """Raise if an input is invalid or a table is stale. Returns the number of boards."""
    leaderboard = read_leaderboard(folder)
    files = _stamped(folder, _tables(leaderboard))
    stale = [path for path, text in files.items() if not _is_current(path, text)]
    stale += filter(_is_generated, {folder / name for name in _REPORTED_TABLES} - files.keys())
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


def _is_current(path: Path, text: str) -> bool:
    return path.exists() and _content(path) == text.encode()


def _is_generated(path: Path) -> bool:
    starts = tuple(start.encode() for start in (*_FIRST_LINES.values(), _CSV_START))
    return path.is_file() and _content(path).startswith(starts)


def _content(path: Path) -> bytes:
    return path.read_bytes().replace(b"\r\n", b"\n")  # Git may check files out with CRLF
