import csv
import json
import shutil

import numpy as np
import openpyxl
import pytest
from PIL import ExifTags, Image
from scipy import stats

from codbench.errors import CodbenchError
from codbench.io.images import write_png
from codbench.metrics import score, score_folders
from codbench.metrics.keys import SCORE_KEYS
from codbench.prompts import ImagePrompt, ObjectPrompt, Prompt, PromptSet
from codbench.results.store import read_records


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def pairs(tmp_path, write_set):
    return write_set(tmp_path / "net", tmp_path / "toys/GT")


@pytest.fixture
def tree(tmp_path, write_set):
    """Two methods on two datasets that share their file names."""
    return {
        (method, dataset): write_set(
            tmp_path / "preds" / method / dataset, tmp_path / "data" / dataset / "GT", seeds, noise
        )
        for method, noise in (("good", 0.05), ("poor", 0.5))
        for dataset, seeds in (("CAMO", range(6)), ("toys", range(2, 6)))
    }


def results(cli, *words):
    found = json.loads(cli("score", *words, "--json").out)["results"]
    return {(each["method"], each["dataset"]): each for each in found}


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_one_folder(cli, pairs, reference, agrees):
    expected, _ = reference(pairs)
    printed = json.loads(cli("score", "net", "toys/GT", "--json").out)
    assert {key: printed[key] for key in expected} == pytest.approx(expected, abs=1e-9)
    assert printed["n"] == 3
    header, row = map(str.split, cli("score", "net", "toys/GT").out.splitlines())
    assert header == ["method", "dataset", "n", *SCORE_KEYS]
    assert row == ["net", "toys", "3", *(f"{expected[key]:.3f}" for key in SCORE_KEYS)]
    agrees(score_folders("net", "toys/GT"), pairs)


def test_a_tree_of_methods_and_datasets(cli, tree, reference, monkeypatch):
    monkeypatch.setenv("CODBENCH_DATA", "data")
    found = results(cli, "preds")
    assert found.keys() == tree.keys()
    for run, pairs in tree.items():
        assert found[run]["weighted_f"] == pytest.approx(reference(pairs)[0]["weighted_f"])
    assert results(cli, "preds", "--workers", 1) == found
    assert "6 of 250" in cli("score", "preds").out
    with pytest.raises(CodbenchError, match="several sets"):
        score_folders("preds", "data")


@pytest.mark.parametrize(
    ("preds", "masks", "words", "run"),
    [
        ("p/Net/CAMO", "m/TestDataset/CAMO/GT", "p/Net m", ("Net", "CAMO")),
        ("p/Net/CAMO", "m/CAMO/GT", "p/Net/CAMO m/CAMO", ("Net", "CAMO")),
        ("p/camo/Net", "m/CAMO", "p m", ("Net", "CAMO")),
        ("p/Net/epoch9/TE-CAMO", "m/CAMO_test/masks", "p m", ("Net/epoch9", "CAMO")),
        ("p/Net", "m/COD10K-v3/Test/GT_Object", "p m", ("Net", "COD10K")),
        ("p/Net", "m/mine/gt", "p/Net/../Net/ m/mine/gt/.", ("Net", "mine")),
    ],
)
def test_the_layouts_that_people_use(cli, tmp_path, write_set, preds, masks, words, run):
    write_set(tmp_path / preds, tmp_path / masks)
    write_set(tmp_path / "elsewhere", tmp_path / "m/NC4K/GT", seeds=[7])
    for folder in ("p", "m"):
        write_png(tmp_path / folder / "figure.png", np.zeros((2, 2), np.uint8))
    assert {run: each["n"] for run, each in results(cli, *words.split()).items()} == {run: 3}


def test_raw_archives_keep_masks_that_are_no_test_images(cli, tmp_path, write_set):
    camo, cod = tmp_path / "m/CAMO-V.1.0-CVIU2019", tmp_path / "m/COD10K-v3/Test/GT_Object"
    write_set(camo / "Images/Train", camo / "GT", seeds=[8, 9])
    for folder in (camo / "Images/Test", tmp_path / "net/CAMO"):
        write_set(folder, camo / "GT")
    write_set(tmp_path / "net/COD10K", cod)
    write_png(cod / "COD10K-NonCAM-1.png", np.zeros((5, 5), bool))
    assert [each["n"] for each in results(cli, "net", "m").values()] == [3, 3]


def test_masks_that_may_be_of_either_dataset_are_not_guessed(cli, tree):
    shutil.copytree("preds/good/CAMO", "unnamed")
    assert "may be in any of" in cli("score", "unnamed", "data", status=1).err


def test_missing_predictions_are_an_error_that_lists_them(cli, pairs, tmp_path):
    (tmp_path / "net/im1.png").unlink()
    outcome = cli("score", "net", "toys", status=1)
    assert ("1 of the 3 masks" in outcome.err, "im1" in outcome.err, outcome.out) == (
        True,
        True,
        "",
    )
    assert "2 of 3" in cli("score", "net", "toys", "--allow-missing").out


def test_a_method_whose_folder_is_empty_is_not_dropped(cli, tree, tmp_path):
    (tmp_path / "preds/crashed/CAMO").mkdir(parents=True)
    assert "no predictions in" in cli("score", "preds", "data", status=1).err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("other toys", "(x0, x1 and 1 more) has the name of a mask"),
        ("other toys --allow-missing", "has the name of a mask"),
        ("empty toys", "no predictions"),
        ("net empty", "no masks"),
        ("absent toys", "absent"),
        ("net/im0.png toys", "Not a directory"),
        ("net toys --out table.doc", "must end in"),
        ("net toys --metrics s_mesure", "Did you mean s_measure"),
        ("net toys --metrics camouflage_context", "needs the photo"),
        ("net toys --against nett", "Did you mean net"),
        ("net toys --trained-on train", "add --record"),
        ("net toys --record r --prompt-origin human", "--prompt-type"),
        ("net toys --record r --prompt-type boxes", "Did you mean box"),
        ("net toys --record r --trained-on trian", "Did you mean train"),
    ],
)
def test_mistakes_get_a_message(cli, pairs, write_set, tmp_path, words, message):
    write_set(tmp_path / "other", tmp_path / "toys/GT", name="x{}.png")
    (tmp_path / "empty").mkdir()
    outcome = cli("score", *words.split(), status=1)
    assert message in outcome.err
    assert not outcome.out


def test_odd_names_and_litter(cli, sample, tmp_path):
    pred, mask = sample(0)
    for in_preds, in_masks in (("a.b c.JPG", "a.b c.png"), ("cafe\u0301 图.png", "café 图.bmp")):
        write_png(tmp_path / "net" / in_preds, pred)
        write_png(tmp_path / "gt" / in_masks, mask)
    for litter in (".DS_Store", "._a.b c.png", "Thumbs.db"):
        (tmp_path / "net" / litter).write_bytes(b"litter")
        (tmp_path / "gt" / litter).write_bytes(b"litter")
    shutil.copytree("net", "gt/__MACOSX")
    assert score_folders("net", "gt").names == ["a.b c", "café 图"]
    write_png(tmp_path / "net/a.b c.png", pred)
    error = cli("score", "net", "gt", status=1).err
    assert "a.b c.JPG and" in error
    assert "a.b c.png have the same stem" in error


def test_a_truncated_file_stops_the_run(cli, pairs, tmp_path):
    path = tmp_path / "net/im2.png"
    path.write_bytes(path.read_bytes()[:200])
    assert "im2.png" in cli("score", "net", "toys", status=1).err


def test_resized_maps_and_empty_masks_are_counted(cli, pairs, tmp_path):
    write_png(tmp_path / "net/im0.png", pairs[0][0][::2, ::2])
    write_png(tmp_path / "net/extra.png", pairs[0][0])
    write_png(tmp_path / "toys/GT/im1.png", pairs[1][1] & False)
    before = (tmp_path / "net/im0.png").read_bytes()
    (found,) = results(cli, "net", "toys").values()
    assert (found["resized"], found["empty_masks"], found["unused"]) == (1, 1, 1)
    said = cli("score", "net", "toys").err
    assert "resized to their masks: 1 (im0)" in said
    assert "empty masks: 1 (im1)" in said
    assert (tmp_path / "net/im0.png").read_bytes() == before


@pytest.mark.parametrize("on_its_side", ["net", "toys/GT"])
def test_an_exif_mix_up_is_refused_unless_the_photo_resolves_it(cli, sample, tmp_path, on_its_side):
    pred, mask = sample(0)
    for folder, pixels in (("net", pred), ("toys/GT", mask)):
        write_png(tmp_path / folder / "a.png", np.rot90(pixels, folder == on_its_side))
    assert "net/a.png: The prediction is" in cli("score", "net", "toys", status=1).err
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    (tmp_path / "toys/Imgs").mkdir()
    Image.fromarray(np.rot90(pred)).save("toys/Imgs/a.jpg", exif=exif)
    assert score_folders("net", "toys").scores == pytest.approx(score(pred, mask).scores)


def test_files_are_written_anywhere_and_names_stay_text(cli, pairs, reference, tmp_path):
    outputs = ["t.csv", "new/deep/t.xlsx", "t.tex", "t.md", "t.json"]
    words = [word for path in outputs for word in ("--out", path)]
    words += ["--per-image", "each.csv", "--curves", "curves.csv", "--metrics", "mae,iou"]
    cli("score", "net", "toys", "--method", "=50%_a|b", *words)
    expected, curves = reference(pairs)
    (row,) = rows_of(tmp_path / "t.csv")
    assert (row["method"], float(row["iou"])) == ("'=50%_a|b", pytest.approx(expected["iou"]))
    cell = openpyxl.load_workbook("new/deep/t.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=50%_a|b", "s")
    assert r"=50\%\_a\textbar{}b & 3 &" in (tmp_path / "t.tex").read_text()
    assert r"a\|b" in (tmp_path / "t.md").read_text()
    assert json.loads((tmp_path / "t.json").read_text())["method"] == "=50%_a|b"
    errors = [float(row["mae"]) for row in rows_of(tmp_path / "each.csv")]
    assert errors == pytest.approx([reference([pair])[0]["mae"] for pair in pairs])
    assert [float(row["e"]) for row in rows_of(tmp_path / "curves.csv")] == pytest.approx(
        curves["e"].tolist()
    )


def test_intervals_and_paired_tests(cli, tree, reference):
    shutil.copytree("preds/good", "preds/twin")
    words = ["preds", "data", "--intervals", "--against", "good"]
    found = results(cli, *words)
    poor, good = (
        [reference([pair])[0]["mae"] for pair in tree[method, "CAMO"]]
        for method in ("poor", "good")
    )
    test = found["poor", "CAMO"]["against"]["mae"]
    assert (test["p"], test["verdict"]) == (pytest.approx(stats.ttest_rel(poor, good)[1]), "worse")
    assert found["twin", "CAMO"]["against"]["mae"]["verdict"] == "may be noise"
    for key, (low, high) in found["poor", "CAMO"]["intervals"].items():
        assert low < found["poor", "CAMO"][key] < high
    assert "minus good" in cli("score", *words).out


def test_runs_on_different_images_are_neither_ranked_nor_compared(cli, tree, tmp_path):
    (tmp_path / "preds/poor/CAMO/im0.png").unlink()
    words = ["score", "preds", "data/CAMO", "--allow-missing"]
    shutil.rmtree("preds/good/toys"), shutil.rmtree("preds/poor/toys")
    cli(*words, "--out", "t.md")
    assert "**" not in (tmp_path / "t.md").read_text()
    assert "cannot be compared" in cli(*words, "--against", "good", status=1).err


def test_another_datasets_folder_is_left_out_despite_equal_file_names(cli, tree):
    shutil.move("preds/good/toys", "preds/good/NC4K")
    assert results(cli, "preds/good", "data/CAMO/GT").keys() == {("good", "CAMO")}


def test_records_of_someones_maps(cli, tree, tmp_path):
    stated = ["--trained-on", "train", "--prompt-type", "box", "--prompt-origin", "human"]
    cli("score", "preds", "data/CAMO", "--record", "records", *stated)
    good, poor = sorted(read_records(tmp_path / "records"), key=lambda record: record.method)
    assert good.scores == score_folders("preds/good/CAMO", "data/CAMO").scores
    assert (good.source, good.test_set.name, good.test_set.extent) == ("maps", "CAMO", "6 of 250")
    assert (good.trained, good.training_set.count, good.prompts.origin) == (True, 4040, "human")
    assert good.test_set == poor.test_set
    assert good.prompts.fingerprint != poor.prompts.fingerprint


def test_a_record_with_its_prompts(cli, pairs, tmp_path):
    box = ImagePrompt(Prompt((ObjectPrompt(box=[1, 2, 8, 9]),)), (70, 50))
    prompts = PromptSet("boxes", "human", {f"im{index}": box for index in range(3)})
    prompts.save(tmp_path / "boxes.json")
    (tmp_path / "toys/SYNTHETIC").touch()
    cli("score", "net", "toys", "--record", "r", "--prompts", "boxes.json", "--prompt-type", "box")
    (record,) = read_records(tmp_path / "r")
    assert record.prompts.fingerprint == prompts.fingerprint(record.names, "box")
    assert (record.trained, record.training_set, record.synthetic) == (None, None, True)
