import csv
import shutil

import numpy as np
import openpyxl
import pytest

from codbench.errors import CodbenchError
from codbench.io.images import write_png
from codbench.report.analysis import groups, plots

NAMES = [
    "COD10K-CAM-1-Aquatic-1-BatFish-1",
    "COD10K-CAM-1-Aquatic-3-Crab-2",
    "COD10K-CAM-1-Aquatic-3-Crab-3",
    "COD10K-CAM-3-Flying-53-Bird-4",
]
HEADER = ["ImgName", *(f"{meaning} ({code})" for code, meaning in groups.ATTRIBUTES.items())]
MARKS = [["MO"], [], ["MO", None, "SO"], []]


def write_sheet(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.create_sheet("Data").append([NAMES[0], 600, 800])
    book.save(path)
    return path


def table(path):
    return {row[0]: row[1:] for row in csv.reader(path.read_text().splitlines())}


@pytest.fixture
def runs(make, save, pairs, tmp_path):
    """Two methods' records, with their maps and the data."""
    for method, noise in (("a$", 0.1), ("b", 0.3)):
        for name, pred, mask in pairs(NAMES, noise, 0, 0):
            write_png(tmp_path / "maps" / method / "pond" / f"{name}.png", pred)
            write_png(tmp_path / "data/pond/GT" / f"{name}.png", mask)
            write_png(tmp_path / "data/pond/Imgs" / f"{name}.png", np.dstack([pred] * 3))
    records = [make("a$", 0.1, names=NAMES), make("b", 0.3, names=NAMES)]
    save(*records)
    return records


@pytest.fixture
def analyse(cli, tmp_path):
    start = [
        "analyse",
        tmp_path / "records",
        "--out",
        tmp_path / "report",
        "--data",
        tmp_path / "data",
    ]
    return lambda *words, **keywords: cli(*start, *words, **keywords)


@pytest.fixture
def drawn(monkeypatch):
    """The rows of each picture figure, with no time spent on encoding figures."""
    figures, draw = [], plots.picture_figure
    monkeypatch.setattr(plots, "picture_figure", lambda rows: figures.append(rows) or draw(rows))
    monkeypatch.setattr(plots, "encode", lambda *_: b"")
    return figures


def test_scores_by_class_and_attribute_and_the_worst_images(analyse, runs, tmp_path):
    rows = [[name, *marks] for name, marks in zip(NAMES, MARKS, strict=True)]
    sheet = write_sheet(tmp_path / "sheet.xlsx", [HEADER, *rows])
    analyse("--attributes", sheet, "--metric", "mae", "--maps", tmp_path / "maps", "--count", 2)
    report = tmp_path / "report"
    errors = np.array([record.per_image["mae"] for record in runs])
    for file, group, places in [
        ("super-class", "Aquatic", [0, 1, 2]),
        ("sub-class", "Aquatic: Crab", [1, 2]),
        ("attribute", "multiple objects (MO)", [0, 2]),
    ]:
        figures = list(map(float, table(report / f"{file}.csv")[group]))
        assert figures == pytest.approx([len(places), *errors[:, places].mean(axis=1)])
    assert list(table(report / "worst.csv"))[1] == NAMES[errors[0].argmax()]
    assert (report / "pictures/.gitignore").read_text() == "*\n"
    assert (report / "pictures/worst.png").read_bytes().startswith(b"\x89PNG")


def test_each_caption_stands_over_its_own_methods_map(analyse, runs, pairs, drawn, tmp_path):
    folders = ["--maps", tmp_path / "maps/b", "--maps", tmp_path / "maps/a$"]
    analyse(*folders, "--image", f"{NAMES[2]}.jpg")
    [[image, mask, a, b]] = drawn[-1]
    assert (image[0], b[0]) == (NAMES[2], f"b: S {runs[1].per_image['s_measure'][2]:.3f}")
    assert np.abs(a[1] - mask[1]).mean() < np.abs(b[1] - mask[1]).mean()
    assert "give the scores of a$" in analyse(*folders[:2], status=1).err


def test_a_report_replaces_only_an_earlier_report(analyse, runs, drawn, tmp_path):
    analyse("--maps", tmp_path / "maps")
    analyse()
    assert not (tmp_path / "report/pictures/worst.png").exists()
    (tmp_path / "report/index.html").write_text("mine")
    assert "holds other files" in analyse(status=1).err


def test_runs_must_share_their_images(analyse, make, save):
    save(make(), make(test_name="reef"))
    assert "Choose one with --dataset" in analyse(status=1).err
    save(make("other", scene=1))
    assert "different images or masks" in analyse("--dataset", "pond", status=1).err


def test_a_reworked_sheet_reads_the_same(tmp_path):
    rows = [
        [*[0] * 6, int("MO" in marks), f" {name}.jpg"]
        for name, marks in zip(NAMES, MARKS, strict=True)
    ]
    sheet = write_sheet(tmp_path / "sheet.xlsx", [["A title"], [], HEADER[::-1], *rows[::-1]])
    assert groups.attributes(NAMES, sheet) == {"multiple objects (MO)": [0, 2]}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["x"]], "no row that heads"),
        ([HEADER, [NAMES[1]]], "lacks"),
        ([HEADER, [NAMES[0], "?"]], "under MO"),
    ],
)
def test_an_unclear_sheet_is_refused(tmp_path, rows, message):
    with pytest.raises(CodbenchError, match=message):
        groups.attributes(NAMES, write_sheet(tmp_path / "sheet.xlsx", rows))


def test_cod10k_has_its_published_classes_and_attributes(real_data, capsys):
    sheet = real_data.parent / "cod10k-info/Statistics-CAM.xlsx"
    if not sheet.exists():
        pytest.skip("COD10K's attribute sheet is not beside the data")
    names = [cell.value for cell in openpyxl.load_workbook(sheet).worksheets[0]["A"][1:]]
    assert [len(each) for each in groups.classes(names)] == [5, 69]
    counts = [len(places) for places in groups.attributes(names, sheet).values()]
    assert counts == [495, 31, 3434, 899, 2315, 2270, 1536]
    assert "StarFish-1161 has SC in the column OC" in capsys.readouterr().err


def test_a_models_named_maps_are_drawn_from_the_runs_prompts(
    analyse, runs, make, save, drawn, tmp_path
):
    shutil.rmtree(tmp_path / "records")
    save(make("fill", names=NAMES, prompt="sketch/simulated/careful", trained=False))
    analyse("--model", "fill", "--image", NAMES[1])
    [[_, (_, mask), (_, painted)]] = drawn[-1]
    assert ((mask > 0.5) == (painted > 0.5)).mean() > 0.9 and painted.max() > 0.9
