"""One table of cells, written as terminal text, Markdown, CSV, LaTeX or xlsx."""

import csv
import io
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from rich.cells import cell_len

from codbench.errors import CodbenchError
from codbench.io.atomic import write_bytes
from codbench.report import escape

_LATEX_MARKS = {1: r"\textbf", 2: r"\underline", 3: r"\textit"}


@dataclass(frozen=True)
class Cell:
    """A value with more to say than a bare one.

    text: shown to readers in place of the value, as in "0.838 ± 0.012". CSV and xlsx get the value.
    rank: 1 is bold; in LaTeX and xlsx, 2 is underlined and 3 is italic.
    latex: our own markup, never a user's, used as it is in LaTeX.
    """

    value: str | float | None
    text: str | None = None
    rank: int | None = None
    latex: str | None = None


Entry = Cell | str | float | None


@dataclass(frozen=True)
class Grid:
    """`groups`, if given, has a heading above each column's; equal neighbours share one."""

    header: Sequence[Entry]
    rows: Sequence[Sequence[Entry]]
    groups: Sequence[str] = ()
    decimals: int = 3

    def text(self) -> str:
        """Aligned columns, never wrapped or cut."""
        rows = [self._flat_header(), *self.rows]
        lines = self._aligned([[escape.plain(self._shown(each)) for each in row] for row in rows])
        return "".join("  ".join(line).rstrip() + "\n" for line in lines)

    def markdown(self) -> str:
        rows = [self._flat_header(), *self.rows]
        head, *body = self._aligned([[self._in_markdown(each) for each in row] for row in rows])
        rule = [
            "-" * max(1, cell_len(title) - 1) + (":" if numeric else "-")
            for title, numeric in zip(head, self._numeric(), strict=True)
        ]
        return "".join(f"| {' | '.join(line)} |\n" for line in (head, rule, *body))

    def csv(self) -> str:
        """Numbers keep all their digits."""
        rows = [[_cell(each).value for each in row] for row in (self._flat_header(), *self.rows)]
        output = io.StringIO()
        csv.writer(output, lineterminator="\n").writerows(
            [escape.spreadsheet(v) if isinstance(v, str) else v for v in row] for row in rows
        )
        return output.getvalue()

    def latex(self) -> str:
        """A tabular that needs the package booktabs."""
        columns = "".join("r" if numeric else "l" for numeric in self._numeric())
        lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule"]
        if spans := list(self._spans()):
            titles = [
                rf"\multicolumn{{{b - a + 1}}}{{c}}{{{escape.latex(t)}}}" for t, a, b in spans
            ]
            lines.append(" & ".join(titles) + r" \\")
            lines.append(" ".join(rf"\cmidrule(lr){{{a}-{b}}}" for t, a, b in spans if t))
        head, *body = (
            " & ".join(map(self._in_latex, row)) + r" \\" for row in (self.header, *self.rows)
        )
        return "\n".join([*lines, head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""])

    def xlsx(self, sheet: str = "Results") -> bytes:
        return workbook({sheet: self})

    def write(self, path: Path) -> None:
        """In the format that the suffix names."""
        write_bytes(path, writer_for(path)(self))

    def _shown(self, entry: Entry) -> str:
        cell = _cell(entry)
        if cell.text is not None or cell.value is None:
            return cell.text or ""
        value = cell.value
        return f"{value:.{self.decimals}f}" if isinstance(value, float) else str(value)

    def _in_markdown(self, entry: Entry) -> str:
        text = escape.markdown(self._shown(entry))
        return f"**{text}**" if text and _cell(entry).rank == 1 else text

    def _in_latex(self, entry: Entry) -> str:
        cell = _cell(entry)
        text = cell.latex or escape.latex(self._shown(cell))
        return f"{_LATEX_MARKS[cell.rank]}{{{text}}}" if cell.rank in _LATEX_MARKS else text

    def _flat_header(self) -> Sequence[Entry]:
        if not self.groups:
            return self.header
        pairs = zip(self.groups, self.header, strict=True)
        return [f"{group} {self._shown(title)}".strip() for group, title in pairs]

    def _spans(self) -> Iterator[tuple[str, int, int]]:
        """Each group's title, with its first and last column, counted from 1."""
        for title, members in groupby(enumerate(self.groups, 1), key=lambda pair: pair[1]):
            columns = [column for column, _ in members]
            yield title, columns[0], columns[-1]

    def _numeric(self) -> list[bool]:
        return [
            any(isinstance(_cell(row[column]).value, int | float) for row in self.rows)
            for column in range(len(self.header))
        ]

    def _aligned(self, rows: list[list[str]]) -> Iterator[list[str]]:
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        layout = list(zip(widths, self._numeric(), strict=True))
        for row in rows:
            yield [
                (text.rjust if numeric else text.ljust)(width + len(text) - cell_len(text))
                for text, (width, numeric) in zip(row, layout, strict=True)
            ]


WRITERS: dict[str, Callable[[Grid], bytes]] = {
    ".txt": lambda grid: grid.text().encode(),
    ".md": lambda grid: grid.markdown().encode(),
    ".csv": lambda grid: grid.csv().encode(),
    ".tex": lambda grid: grid.latex().encode(),
    ".xlsx": Grid.xlsx,
}


def writer_for(path: Path) -> Callable[[Grid], bytes]:
    """Call this before long work, so that a wrong suffix fails at once."""
    if path.suffix.lower() not in WRITERS:
        raise CodbenchError(f"{path} must end in one of {', '.join(WRITERS)}.")
    return WRITERS[path.suffix.lower()]


def workbook(grids: Mapping[str, Grid], earlier: Path | None = None) -> bytes:
    """An xlsx file with a sheet for each grid. Sheet titles are made valid and distinct.

    The sheets of an `earlier` file follow, and give up their titles where those are needed.
    """
    from openpyxl.styles import Font  # slow to import
    from openpyxl.utils import get_column_letter

    fonts = {1: Font(bold=True), 2: Font(underline="single"), 3: Font(italic=True)}
    book = _book_without(grids, earlier)
    for position, (title, grid) in enumerate(grids.items()):
        valid = escape.plain(title).translate(str.maketrans(dict.fromkeys("\\/?*[]:'", " ")))
        sheet = book.create_sheet(valid[:28], position)  # 31 at most, with a repeat's number
        heads = [row for row in (grid.groups, grid.header) if row]
        for y, row in enumerate([*heads, *grid.rows], 1):
            for x, cell in enumerate(map(_cell, row), 1):
                written = sheet.cell(y, x)
                if isinstance(cell.value, str):
                    written.value = escape.plain(cell.value)
                    written.data_type = "s"  # or openpyxl would store "=1+1" as a formula
                else:
                    written.value = cell.value
                if isinstance(cell.value, float):
                    written.number_format = f"{0:.{grid.decimals}f}"
                if font := fonts.get(1 if y <= len(heads) else cell.rank or 0):
                    written.font = font
        for _, first, last in grid._spans():
            if first < last:
                sheet.merge_cells(start_row=1, end_row=1, start_column=first, end_column=last)
        for x, column in enumerate(zip(grid.header, *grid.rows, strict=True), 1):
            width = max(cell_len(grid._shown(_cell(entry).value)) for entry in column)
            sheet.column_dimensions[get_column_letter(x)].width = min(60, width + 3)
        sheet.freeze_panes = f"B{len(heads) + 1}"
    output = io.BytesIO()
    book.save(output)
    return output.getvalue()


def _book_without(titles: Collection[str], earlier: Path | None) -> Any:
    from openpyxl import Workbook, load_workbook

    if earlier is None:
        book = Workbook()
        book.remove(book.active)
        return book
    try:
        book = load_workbook(io.BytesIO(earlier.read_bytes()))
    except (BadZipFile, KeyError) as error:
        raise CodbenchError(f"{earlier} is there already, and is no xlsx workbook.") from error
    for sheet in book:
        sheet.sheet_view.tabSelected = False
        if sheet.title in titles:
            sheet.title = f"Earlier {sheet.title}"[:28]
    book.active = 0
    return book


def ranked(values: Sequence[float | None], lower_is_better: bool, decimals: int = 3) -> list[Cell]:
    """A column's cells with their ranks. Values that print alike share one."""
    shown = [None if value is None else round(value, decimals) for value in values]
    order = sorted({value for value in shown if value is not None}, reverse=not lower_is_better)
    ranks = {value: rank for rank, value in enumerate(order, 1)} if len(values) > 1 else {}
    return [
        Cell(value, rank=None if each is None else ranks.get(each))
        for value, each in zip(values, shown, strict=True)
    ]


def _cell(entry: Entry) -> Cell:
    return entry if isinstance(entry, Cell) else Cell(entry)
