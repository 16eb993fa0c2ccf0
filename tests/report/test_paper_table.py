import re

import pytest

from codbench.errors import CodbenchError
from codbench.report.reported_tables import paper_grid
from codbench.results.record import ImageSet
from codbench.results.reported import find_table, lookup

WHOLE_TRAINING = ImageSet(name="train", count=4040, expected=4040, fingerprint="f")
CAMO = dict(test_name="CAMO", count=250, expected=250)


def test_lookup_gives_the_published_figures():
    sketch = lookup("deepsketchcamo", "DeepSketchCamo", "COD10K", "sketch")
    assert sketch == dict(s_measure=0.876, e_not_stated=0.957, weighted_f=0.827, mae=0.021)
    assert lookup("deepsketchcamo", "SAM", "CAMO")["s_measure"] == 0.750
    assert lookup("suranet", "SurANet-C", "CAMO")["weighted_f"] == 0.779
    zoomnet = lookup("csu", "zoomnet", "COD10K")
    assert [zoomnet[key] for key in ("e_adaptive", "e_mean", "e_max")] == [0.893, 0.888, 0.911]


def test_a_misprint_is_shown_but_never_used():
    assert "weighted_f" not in lookup("suranet", "Gaussian surround", "CHAMELEON", table="table-4")
    assert "0.031 (misprint)" in paper_grid(find_table("suranet", "table-4")).text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("surnet", "x", "CAMO"), "Did you mean suranet"),
        (("csu", "ZomNet", "CAMO"), "Did you mean ZoomNet"),
        (("csu", "CRNet", "NC4K"), "on CAMO, COD10K, not NC4K"),
        (("deepsketchcamo", "UniRef++", "CAMO"), "scribble, sketch"),
    ],
)
def test_lookup_says_what_there_is(arguments, message):
    with pytest.raises(CodbenchError, match=message):
        lookup(*arguments)


@pytest.mark.parametrize(("source", "count"), [("deepsketchcamo", 21), ("suranet", 20)])
def test_main_tables_regenerate_in_the_papers_order(real_data, source, count):
    paper = real_data.parents[1] / "papers" / f"{source}.txt"
    if not paper.exists():
        pytest.skip("the papers' text is not beside the data")
    printed = [re.findall(r"\t(0\.\d{3})", line) for line in paper.read_text().splitlines()]
    ours = paper_grid(find_table(source)).text().splitlines()[1:]
    assert [line.split()[-12:] for line in ours] == [row for row in printed if row][:count]


def test_runs_stand_beside_cited_rows_with_their_sources(cli, make, save, tmp_path, pdflatex):
    ours = make("50%_net", 0.02, training_set=WHOLE_TRAINING, **CAMO)
    cited = ["--cite", "csu:ZoomNet", "--cite", "csu:SINet"]
    cli("table", save(ours), *cited, "--out", tmp_path / "table.tex")
    zoomnet, sinet, own = (tmp_path / "table.tex").read_text().splitlines()[-5:-2]
    assert zoomnet.startswith(r"ZoomNet & CSU, benchmark & \underline{0.820}")
    assert sinet.startswith(r"SINet & CSU, benchmark & \textit{0.745}")
    assert own.startswith(rf"50\%\_net & measured & \textbf{{{ours.scores['s_measure']:.3f}}}")
    pdflatex(r"\input{table}")


@pytest.mark.parametrize(
    ("fields", "label"),
    [
        ({}, "459 of 4040"),
        (dict(training_set=WHOLE_TRAINING, prompt="box/simulated/tight"), "simulated"),
    ],
)
def test_another_kind_is_labelled_and_not_ranked(cli, make, save, tmp_path, fields, label):
    cli("table", save(make(**CAMO, **fields)), "--cite", "csu:ZoomNet", "--out", tmp_path / "t.md")
    text = (tmp_path / "t.md").read_text()
    assert label in text and "**" not in text


def test_table_refuses_mismatched_test_sets(cli, make, save, tmp_path):
    partial = save(make("a", test_name="CAMO", expected=250))
    assert "CAMO (12 of 250)" in cli("table", partial, "--cite", "csu:SINet", status=1).err
    assert "CAMO (12 of 250)" in cli("table", partial).out
    save(make("b", **CAMO))
    assert "different images or masks" in cli("table", tmp_path / "records", status=1).err


def test_table_refuses_an_e_of_unknown_variant_and_says_how_to_go_on(cli):
    error = cli("table", "--cite", "suranet:PFNet", status=1).err
    assert "variant not stated" in error
    keys = re.search(r"--metrics (\S+)\.", error)[1]
    assert "0.782" in cli("table", "--cite", "suranet:PFNet", "--metrics", keys).out


def test_table_cites_a_prompt_another_table_and_a_file_of_ones_own(cli, tmp_path):
    (tmp_path / "new.yaml").write_text(
        "format: 1\nlabel: New\ncitation: A paper\ntables:\n"
        "- {name: table-1, caption: All, datasets: [CAMO], metrics: [mae],"
        " rows: [{method: Next, figures: [[0.04]]}]}"
    )
    cited = ["deepsketchcamo:SAM:box", "suranet@table-5:SAC, SCCT", f"{tmp_path}/new.yaml:Next"]
    words = [word for each in cited for word in ("--cite", each)]
    lines = cli("table", *words, "--dataset", "CAMO", "--metrics", "mae").out.splitlines()
    assert [line.split()[-1] for line in lines[1:]] == ["0.172", "0.060", "0.040"]


def test_compare_gives_a_verdict_for_each_shared_test_set(cli, make, save):
    a = save(
        make("a", 0.1), make("a", 0.1, seed=1), make("a", 0.3, test_name="reef", scene=1)
    ).parent
    b = save(make("b", 0.3), make("b", 0.3, seed=1, test_name="reef", scene=1)).parent
    pond, reef = cli("compare", a, b, "--metrics", "s_measure,mae").out.split("\n\n")
    assert "2 seeds" in pond and pond.count("A is better") == 2
    assert reef.count("cannot be told apart") == 2
    assert cli("compare", b, a).out.count("B is better") == 4
    assert cli("compare", a, b, "--margin", 0.1).out.endswith("equivalent within 0.1\n")


def test_compare_refuses_different_images_and_unknown_scores(cli, make, save, tmp_path):
    a, b = save(make("a")), save(make("b", scene=1))
    assert "different images or masks" in cli("compare", a, b, status=1).err
    assert "no score 'E'" in cli("compare", a, a, "--metrics", "E", status=1).err
    (tmp_path / "empty").mkdir()
    assert "no records in" in cli("compare", a, tmp_path / "empty", status=1).err
