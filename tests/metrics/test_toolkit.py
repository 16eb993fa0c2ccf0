import json
import os
from collections import defaultdict
from pathlib import Path

import numpy as np
import openpyxl
import py_sod_metrics as sod
import pytest

from codbench.report.toolkit.plots import CurvePlot

EVAL = ["toolkit", "eval", "--dataset-json", "datasets.json", "--method-json", "methods.json"]
HANDLERS = {
    "fmeasure": sod.FmeasureHandler,
    "f1": lambda **options: sod.FmeasureHandler(beta=1, **options),
    "precision": sod.PrecisionHandler,
    "recall": sod.RecallHandler,
    "iou": sod.IOUHandler,
    "dice": sod.DICEHandler,
    "specificity": sod.SpecificityHandler,
    "oa": sod.OverallAccuracyHandler,
    "kappa": sod.KappaHandler,
}


def write_json(name, content):
    Path(name).write_text(json.dumps(content))


def load(name):
    return np.load(name, allow_pickle=True).item()


def theirs(pairs, name, **options):
    metric = sod.FmeasureV2({name: HANDLERS[name](**options)})
    for pred, mask in pairs:
        metric.step(pred, mask.astype(np.uint8) * 255)
    return metric.get_results()[name]


@pytest.fixture(autouse=True)
def sets(tmp_path, monkeypatch, write_set):
    monkeypatch.chdir(tmp_path)
    write_json("datasets.json", {d: {"mask": dict(path=d, suffix=".png")} for d in ("TE-A", "B")})
    places = dict(suffix="_sal.png", prefix="p_")
    runs = {"good": ["TE-A", "B"], "50%_net": ["TE-A"]}
    write_json(
        "methods.json", {m: {d: dict(path=f"{m}/{d}", **places) for d in runs[m]} for m in runs}
    )
    return {
        (d, m): write_set(
            tmp_path / m / d, tmp_path / d, range(2 + len(d)), noise, "p_im{}_sal.png"
        )
        for m, noise in zip(runs, (0.1, 0.4), strict=True)
        for d in runs[m]
    }


def test_default_outputs(cli, sets, reference):
    outputs = ["--metric-npy", "out/m.npy", "--record-txt", "r.txt", "--record-xlsx", "r.xlsx"]
    printed = cli(*EVAL, *outputs).out
    expected, _ = reference(sets["TE-A", "50%_net"])
    found = load("out/m.npy")["TE-A"]["50%_net"]
    swept = [
        f"{v}{m}" for m in ("fmeasure", "em", "precision", "recall") for v in ("max", "avg", "adp")
    ]
    assert list(found) == ["sm", "wfm", "mae", *swept, "msiou"]
    ours = dict(sm="s_measure", wfm="weighted_f", mae="mae", avgem="e_mean", adpem="e_adaptive")
    assert {key: found[key] for key in ours} == {k: round(expected[v], 3) for k, v in ours.items()}
    assert printed.count("| methods") == 2
    assert f"| {found['sm']:.3f} | {found['wfm']:.3f} |" in printed
    assert f"[50%_net] sm: {found['sm']} wfm: " in Path("r.txt").read_text()
    datasets, keys, _, row = openpyxl.load_workbook("r.xlsx")["Results"].values
    assert ([name for name in datasets if name], keys[1]) == (["tea", "b"], "sm")
    assert row == ("50%_net", *found.values(), *[None] * len(found))


def test_grey_metrics_and_their_curves(cli, sets):
    names = list(HANDLERS)[:7]
    cli(*EVAL, "--metric-names", *names, "--num-bits", 12, "--metric-npy=m", "--curves", "c.npy")
    for name in names:
        expected = theirs(sets["B", "good"], name, with_dynamic=True, with_adaptive=True)
        curve = expected["dynamic"][::-1]
        np.testing.assert_allclose(load("c.npy")["B"]["good"][name], curve, atol=1e-9)
        found = [load("m.npy")["B"]["good"][f"{kind}{name}"] for kind in ("max", "avg", "adp")]
        assert found == pytest.approx([curve.max(), curve.mean(), expected["adaptive"]])


def test_binary_metrics_are_pooled(cli, sets):
    names = ["f1", "precision", "recall", "iou", "oa", "kappa"]
    cli(*EVAL, "--metric-names", *[f"bi{n}" for n in names], "--num-bits", 12, "--metric-npy", "m")
    pooled = dict(with_dynamic=False, with_adaptive=False, with_binary=True, sample_based=False)
    expected = {f"bi{n}": theirs(sets["B", "good"], n, **pooled)["binary"] for n in names}
    assert load("m.npy")["B"]["good"] == pytest.approx(expected)


def test_videos_average_over_sequences(cli, tmp_path, write_set, reference):
    means = []
    for sequence, seeds in (("cat", [8, 9, 10, 11, 12]), ("dog", [1, 2, 3])):
        pairs = write_set(tmp_path / "p[1]" / sequence, tmp_path / "v" / sequence / "GT", seeds)
        means.append(reference(pairs[1:-1])[0]["s_measure"])
    (tmp_path / "p[1]/cat/im12.png").unlink()
    write_json("datasets.json", {"V": {"mask": dict(path="v/*/GT", suffix=".png")}})
    write_json("methods.json", {"M": {"V": dict(path="p[1]/*", suffix=".png")}})
    assert "--data-type video" in cli(*EVAL, status=1).err
    assert "cat/im12" in cli(*EVAL, "--data-type", "video", status=1).err
    frames = ["--valid-frame-start", 1, "--valid-frame-end", -1]
    cli(*EVAL, "--data-type", "video", *frames, "--num-bits", 9, "--metric-npy", "m")
    assert load("m.npy")["V"]["M"]["sm"] == pytest.approx(np.mean(means))


def test_selection_order_and_replacement(cli):
    write_json("later.json", {"good": {"B": dict(path="B", suffix=".png")}})
    cli(*EVAL, "--include-methods", "50%_net", "good", "--exclude-datasets", "B", "--metric-npy=m")
    assert {d: list(found) for d, found in load("m.npy").items()} == {"TE-A": ["50%_net", "good"]}
    cli(*EVAL, "later.json", "--metric-npy", "m")
    assert (list(load("m.npy")["TE-A"]), load("m.npy")["B"]["good"]["mae"]) == (["50%_net"], 0)


def test_an_index_file_as_windows_saves_it(cli, sets, reference):
    Path("list.txt").write_bytes(b"\xef\xbb\xbfim0.jpg\r\n\r\nImgs\\im2.png\r\n")
    mask = dict(path="B", suffix=".png")
    write_json("datasets.json", {"B": dict(mask=mask, index_file="list.txt")})
    cli(*EVAL, "--metric-npy", "m")
    assert load("m.npy")["B"]["good"]["mae"] == round(
        reference(sets["B", "good"][::2])[0]["mae"], 3
    )
    Path("list.txt").write_text("im0.png\nim7.png")
    assert "no mask in B/*.png: im7" in cli(*EVAL, status=1).err


def test_deleting_a_prediction_cannot_raise_a_score(cli):
    check = ["toolkit", "check-path", "-m", "methods.json", "-d", "datasets.json"]
    assert "good on B: 3 pairs" in cli(*check).out
    Path("good/B/p_im1_sal.png").unlink()
    for words in (EVAL, check):
        assert "im1" in cli(*words, status=1).err
    assert "left out" in cli(*EVAL, "--allow-missing").err


@pytest.mark.parametrize(
    ("words", "methods", "message"),
    [
        ("--include-methods god", None, "Did you mean good"),
        ("--include-datasets B --exclude-datasets B", None, "not both"),
        ("--metric-names smm", None, "Did you mean sm"),
        ("", '{"a": {},}', "methods.json is not valid JSON"),
        ("", "[1]", "must have the form"),
        ("", '{"a": {"B": {"path": "B"}}}', 'a on B needs a "path" and a "suffix"'),
        ("", '{"a": {"b": {}}}', "None of the methods"),
    ],
)
def test_mistakes_get_a_message(cli, words, methods, message):
    if methods:
        Path("methods.json").write_text(methods)
    assert message in cli(*EVAL, *words.split(), status=1).err


def test_earlier_results_are_kept(cli):
    for words, dates in (([], 1), ([], 2), (["--to-overwrite"], 1)):
        cli(*EVAL, "--record-txt", "r.txt", "--record-xlsx", "r.xlsx", *words)
        assert Path("r.txt").read_text().count("Date: ") == dates
    sheets = openpyxl.load_workbook("r.xlsx").sheetnames
    assert (sheets[0], len(sheets)) == ("Results", 3)


def test_latex_marks_the_best_three_and_keeps_0_and_1(cli):
    results = defaultdict(dict)
    for index, method in enumerate(["a_1", "b", "2021", "d"]):
        results["D"][method] = dict(sm=np.float64(1 - index / 10), mae=index / 10, wfm=0.5)
    np.save("m.npy", results)
    Path("c.yaml").write_text("method_names: [d, 2021, b, a_1]\nmetric_names: [mae, sm]")
    convert = ["toolkit", "converter", "-i", "m.npy", "-o", "t.tex", "-c", "c.yaml"]
    cli(*convert, "--contain-table-env", "--num-bits", 1)
    table = Path("t.tex").read_text()
    assert table.startswith(r"\begin{table*}")
    assert "d & 0.3 & 0.7 \\\\\n2021 & \\textit{0.2} & \\textit{0.8} \\\\" in table
    assert r"a\_1 & \textbf{0.0} & \textbf{1.0} \\" in table
    cli(*convert, "--transpose")
    assert r"D & sm & 0.700 & \textit{0.800} & \underline{0.900}" in Path("t.tex").read_text()


def test_append_results(cli):
    np.save("old.npy", {"D": {"a": {"sm": 0.1}}})
    np.save("new.npy", {"D": {"b": {"sm": 0.2}, "c": {"sm": 0.3}}})
    files = ["--old-npy", "old.npy", "--new-npy", "new.npy", "--out-npy", "old.npy"]
    cli("toolkit", "append-results", *files, "--method-names", "c")
    assert load("old.npy") == {"D": {"a": {"sm": 0.1}, "c": {"sm": 0.3}}}


def test_an_npy_file_runs_no_code(cli):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, ("made",)

    np.save("m.npy", {"D": MakesAFolder()})
    assert "mkdir" in cli("toolkit", "converter", "-i", "m.npy", "-o", "t.tex", status=1).err
    assert not Path("made").exists()


def test_plots(cli):
    cli(*EVAL, "--curves-npy", "c.npy", "--metric-npy", "m.npy")
    Path("style.yaml").write_text("font.size: 7\nsvg.fonttype: none")
    Path("alias.yaml").write_text("dataset: {TE-A: First}\nmethod: {good: Ours, 50%_net: }")
    plot = ["toolkit", "plot", "--style-cfg", "style.yaml", "--curves-npys"]
    cli(*plot, "c.npy", "--mode", "em", "--separated-legend", "--num-rows", 2, "--sharey")
    assert all(Path(name).read_bytes().startswith(b"%PDF") for name in ("em.pdf", "em-legend.pdf"))
    cli(*plot, "c.npy", "--alias-yaml", "alias.yaml", "--save-name", "out/pr.svg")
    assert all(f">{t}<" in Path("out/pr.svg").read_text() for t in ("First", "Ours", "50%_net"))
    assert "has no iou curve" in cli(*plot, "c.npy", "--mode", "iou", status=1).err
    assert "--curves-npy" in cli(*plot, "m.npy", status=1).err

    curves = load("c.npy")
    (figure,) = CurvePlot(ours=["good"]).figures(curves)
    line, expected = figure.axes[1].lines[0], curves["B"]["good"]
    assert np.array_equal(line.get_xydata().T, [expected["recall"], expected["precision"]])
    assert line.get_color() == "red"
