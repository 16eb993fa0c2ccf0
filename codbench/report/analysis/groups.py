"""COD10K's images by super-class, sub-class and attribute."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from codbench.errors import CodbenchError, some
from codbench.io.pairing import stem_of
from codbench.progress import say

Groups = dict[str, list[int]]  # a group's name -> the places of its images in a list of names

ATTRIBUTES = {
    "MO": "multiple objects",
    "BO": "big object",
    "SO": "small object",
    "OV": "out of view",
    "OC": "occlusion",
    "SC": "shape complexity",
    "IB": "indefinable boundary",
}
_NAME = re.compile(r"COD10K-CAM-\d+-([A-Za-z]+)-\d+-([A-Za-z]+)-\d+")
_CODE = re.compile(rf"\b({'|'.join(ATTRIBUTES)})\b")


def classes(names: Sequence[str]) -> tuple[Groups, Groups]:
    """The super-classes and the sub-classes, which COD10K's file names state."""
    supers, subs = defaultdict(list), defaultdict(list)
    for place, name in enumerate(names):
        if found := _NAME.fullmatch(name):
            supers[found[1]].append(place)
            subs[f"{found[1]}: {found[2]}"].append(place)
    return dict(sorted(supers.items())), dict(sorted(subs.items()))


def attributes(names: Sequence[str], sheet: Path) -> Groups:
    """`sheet` is COD10K's Statistics-CAM.xlsx. An image may have several attributes."""
    codes = dict(_read_attributes(sheet, set(names)))
    if absent := [name for name in names if name not in codes]:
        raise CodbenchError(f"{sheet} lacks {len(absent)} of the images: {some(absent, 3)}.")
    groups = {
        f"{meaning} ({code})": [place for place, name in enumerate(names) if code in codes[name]]
        for code, meaning in ATTRIBUTES.items()
    }
    return {title: places for title, places in groups.items() if places}


def _read_attributes(sheet: Path, wanted: set[str]) -> Iterator[tuple[str, set[str]]]:
    columns, rows = _find_table(sheet)
    for row in rows:
        cells = dict(enumerate("" if cell is None else str(cell).strip() for cell in row))
        if name := next((stem for stem in map(stem_of, cells.values()) if stem in wanted), None):
            marks = {code: cells.get(column, "").upper() for code, column in columns.items()}
            yield name, {code for code, mark in marks.items() if _is_set(sheet, name, code, mark)}


def _attribute_columns(row: Sequence[Any]) -> dict[str, int] | None:
    found = {
        hit[1]: place for place, cell in enumerate(row) if (hit := _CODE.search(str(cell).upper()))
    }
    return found if len(found) == len(ATTRIBUTES) else None


def _is_set(sheet: Path, name: str, code: str, mark: str) -> bool:
    if mark in ATTRIBUTES and mark != code:  # the published sheet has one such cell
        say(f"{sheet}: {name} has {mark} in the column {code}. It counts as {code}.")
    elif mark not in (code, "1", "0", ""):
        raise CodbenchError(f"{sheet}: {name} has '{mark}' under {code}. Use {code}, or nothing.")
    return mark not in ("0", "")


def _find_table(sheet: Path) -> tuple[dict[str, int], list[Sequence[Any]]]:
    """Each attribute's column, and the rows below the header."""
    from openpyxl import load_workbook  # slow to import
    from openpyxl.utils.exceptions import InvalidFileException

    try:
        book = load_workbook(sheet, read_only=True, data_only=True)
    except (BadZipFile, InvalidFileException, KeyError) as error:
        raise CodbenchError(f"{sheet} is no xlsx workbook, as Statistics-CAM.xlsx is.") from error
    with closing(book):
        for page in book:
            page.reset_dimensions()  # some writers state a wrong size
            rows = page.iter_rows(values_only=True)
            if columns := next(filter(None, map(_attribute_columns, rows)), None):
                return columns, list(rows)
    raise CodbenchError(f"{sheet} has no row that heads a column for each of {some(ATTRIBUTES)}.")
