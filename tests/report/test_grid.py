import csv
import html
import io
import re

import openpyxl
import pytest
from markdown_it import MarkdownIt

from codbench.errors import CodbenchError
from codbench.report import escape
from codbench.report.grid import Cell, Grid, ranked, workbook

NAMES = [
    "=1+1",
    "<b>x</b>",
    "a|b",
    "50%_net",
    "_a_ *b*",
    r"a\|`c`",
    "[x](y) &lt;",
    "@a",
    "#N/A",
    "图",
]
GRID = Grid(["name", "value"], [[name, -0.12345] for name in NAMES])


def test_names_stay_text_in_markdown():
    page = MarkdownIt().enable("table").render(GRID.markdown())
    assert re.findall("<td>(.*)</td>", page) == [html.escape(name) for name in NAMES]


def test_names_stay_text_in_csv_and_numbers_keep_their_digits():
    _, *rows = csv.reader(io.StringIO(GRID.csv()))
    assert rows == [[f"'{name}" if name[0] in "=@" else name, "-0.12345"] for name in NAMES]


def test_names_stay_text_in_xlsx():
    _, *rows = openpyxl.load_workbook(io.BytesIO(GRID.xlsx())).active.rows
    assert [(a.value, a.data_type, b.value) for a, b in rows] == [(n, "s", -0.12345) for n in NAMES]


def test_names_stay_text_in_latex():
    assert escape.latex(r"[50%_\x{$&#}") == r"{[}50\%\_\textbackslash{}x\{\$\&\#\}"
    assert escape.latex("<b>~^") == r"\textless{}b\textgreater{}\textasciitilde{}\textasciicircum{}"


@pytest.mark.parametrize("suffix", [".txt", ".md", ".csv", ".tex", ".xlsx"])
def test_control_characters_and_undecodable_names_are_written_harmlessly(tmp_path, suffix):
    path = tmp_path / f"table{suffix}"
    Grid(["name"], [["a\x1b\nb\udcff"]]).write(path)
    text = (
        openpyxl.load_workbook(path).active["A2"].value if suffix == ".xlsx" else path.read_text()
    )
    assert "a  b\ufffd" in text


def test_groups_ranks_and_shown_text():
    cells = [Cell(0.5, "0.5 ± 0.1", rank=1), None, 7]
    grid = Grid(["m", Cell("S", latex="$S$"), "F", "n"], [["图", *cells]], ["", "A", "A", "B"])
    assert grid.text() == "m         A S  A F  B n\n图  0.5 ± 0.1         7\n"
    assert grid.csv() == "m,A S,A F,B n\n图,0.5,,7\n"
    assert "| **0.5 ± 0.1** |" in grid.markdown()
    for line in (r"\cmidrule(lr){2-3}", r"m & $S$ & F & n \\", r"\textbf{0.5 $\pm$ 0.1} &  & 7"):
        assert line in grid.latex()
    sheet = openpyxl.load_workbook(io.BytesIO(grid.xlsx())).active
    assert (str(sheet.merged_cells), sheet["B3"].font.bold) == ("B1:C1", True)


def test_values_that_print_alike_share_a_rank():
    values = [0.2, None, 0.1001, 0.1002]
    assert [cell.rank for cell in ranked(values, lower_is_better=True)] == [2, None, 1, 1]
    assert [cell.rank for cell in ranked(values, False, decimals=4)] == [1, None, 3, 2]


def test_sheet_titles_are_valid_and_distinct():
    content = workbook(dict.fromkeys(["a/b", "a:b", "x" * 40, "x" * 41], GRID))
    titles = openpyxl.load_workbook(io.BytesIO(content)).sheetnames
    assert len({title for title in titles if len(title) <= 31}) == 4


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(CodbenchError, match="must end in"):
        GRID.write(tmp_path / "table.doc")
