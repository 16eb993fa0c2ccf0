"""Text files that users bring."""

from pathlib import Path

from codbench.errors import CodbenchError


def read_text(path: Path) -> str:
    """A UTF-8 file's text, with or without a byte-order mark, with any line ending."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise CodbenchError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise CodbenchError(f"Cannot read {path}: {error.strerror}.") from error


def read_lines(path: Path) -> list[str]:
    """The lines that are not blank, stripped."""
    return [line.strip() for line in read_text(path).splitlines() if line.strip()]
