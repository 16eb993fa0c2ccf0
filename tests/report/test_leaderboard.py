import csv
import json
import shutil
import subprocess
import sys

import pytest

from codbench.io.images import write_png
from codbench.io.shipped import REPORTED_ROOT

AWKWARD_NAMES = ["=1+1", "<b>x</b>", "a|b", "50%_net"]


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def csv_rows(folder):
    return list(csv.DictReader((folder / "leaderboard.csv").read_text().splitlines()))


def edit(path, change):
    fields = json.loads(path.read_text())
    change(fields)
    path.write_text(json.dumps(fields))


def test_another_process_and_folder_give_the_same_bytes_without_torch(
    cli, make, save, tmp_path, tmp_path_factory
):
    save(
        *(
            make(name, seed=seed, seen_in_training=["image-001", "image-005"])
            for name in "ab"
            for seed in (0, 1)
        )
    )
    edit(save(make("undated")), lambda fields: fields.pop("created"))
    shutil.copytree(REPORTED_ROOT, tmp_path / "reported")
    other = shutil.copytree(tmp_path, tmp_path_factory.mktemp("other") / "boards")
    cli("leaderboard", "--out", tmp_path)
    script = (
        "import pathlib, sys; from codbench.report.leaderboard import write_leaderboard;"
        "write_leaderboard(pathlib.Path(sys.argv[1]));"
        "assert not {'torch', 'numba'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", script, other], check=True)
    assert contents(other) == contents(tmp_path)


def test_the_tables_hold_the_records_figures(cli, make, save, tmp_path):
    good = make("good", 0.1, prompt="box/simulated/tight", seen_in_training=["image-003"])
    save(good, make("fill", 0.4, prompt="box/simulated/tight", trained=False))
    printed = cli("leaderboard", "--out", tmp_path).out
    score = f"{good.scores['s_measure']:.3f}"
    assert score in printed and "S over fill" in printed and "Without the test image" in printed
    assert f"**{score}**" in (tmp_path / "README.md").read_text()
    assert rf"\textbf{{{score}}}" in (tmp_path / "leaderboard.tex").read_text()
    rows = csv_rows(tmp_path)
    assert [(row["method"], row["images"]) for row in rows] == [
        *(("good", "12"), ("fill", "12"), ("good", "11"), ("fill", "11"))
    ]
    assert {key: float(rows[0][key]) for key in good.scores} == pytest.approx(good.scores, abs=1e-5)


def test_a_control_that_was_not_run_stays_empty(cli, make, save, tmp_path):
    save(make(prompt="box/simulated/tight"))
    assert cli("leaderboard", "--out", tmp_path).out.splitlines()[-1].strip() == "fill (not run)"


def test_one_image_that_leaked_still_makes_a_board(cli, make, save, tmp_path):
    save(make("a", count=1, seen_in_training=["image-000"]), make("b", count=1))
    assert (
        "Every test image is also in the training set" in cli("leaderboard", "--out", tmp_path).out
    )


def test_names_stay_text_and_the_latex_compiles(cli, make, save, tmp_path, pdflatex):
    save(
        *(make(name, test_name=name, group=name, prompt="box/human/a_b") for name in AWKWARD_NAMES)
    )
    shutil.copytree(REPORTED_ROOT, tmp_path / "reported")
    cli("leaderboard", "--out", tmp_path)
    assert "'=1+1" in {row["method"] for row in csv_rows(tmp_path)}
    for path in [tmp_path / "README.md", *tmp_path.rglob("*.html")]:
        assert "<b>" not in path.read_text()
    assert "Overfull" not in pdflatex(r"\input{leaderboard}\input{reported}")


def test_check_finds_stale_tables_and_writes_nothing(cli, make, save, tmp_path):
    save(make("a"))
    assert "stale" in cli("leaderboard", "--out", tmp_path, "--check", status=1).err
    assert [path.name for path in tmp_path.iterdir()] == ["records"]
    cli("leaderboard", "--out", tmp_path)
    readme = tmp_path / "README.md"
    readme.write_bytes(readme.read_bytes().replace(b"\n", b"\r\n"))  # as Git for Windows does
    shutil.rmtree(tmp_path / "site")
    cli("leaderboard", "--out", tmp_path, "--check")
    save(make("b"))
    assert "README.md" in cli("leaderboard", "--out", tmp_path, "--check", status=1).err


def test_only_generated_files_are_replaced_or_removed(cli, make, save, tmp_path):
    save(make("kept"))
    removed = save(make("removed"))
    (tmp_path / "README.md").write_text("My project")
    assert "README.md" in cli("leaderboard", "--out", tmp_path, status=1).err
    assert (tmp_path / "README.md").read_text() == "My project"
    (tmp_path / "README.md").unlink()
    cli("leaderboard", "--out", tmp_path)
    (tmp_path / "site/runs/mine.html").write_bytes(b"caf\xe9")
    removed.unlink()
    cli("leaderboard", "--out", tmp_path)
    assert sorted(path.name[:4] for path in (tmp_path / "site/runs").iterdir()) == ["kept", "mine"]


DAMAGE = {
    "Upgrade codbench": lambda fields: fields.update(format=2, novelty=1),
    "scores: Field required": lambda fields: fields.pop("scores"),
    "mae needs a total": lambda fields: fields["per_image"]["mae"].pop(),
    "s_measure is 0.99": lambda fields: fields["scores"].update(s_measure=0.99),
    "finite": lambda fields: fields["scores"].update(mae=float("nan")),
    "mae runs from -1": lambda fields: fields["per_image"].update(mae=[-1] * 12),
    "its curve gives": lambda fields: fields["curves"].update(e=[0.5] * 256),
    "curve recall needs 256": lambda fields: fields["curves"].pop("recall"),
    "it names 1": lambda fields: fields.update(names=["x"] * 12),
    "12 images of a set of 5": lambda fields: fields["test_set"].update(expected=5),
    "250 as the expected size": lambda fields: fields["test_set"].update(name="CAMO"),
    "claim the same test set": lambda fields: fields.update(names=["x", *fields["names"][1:]]),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_a_damaged_record_is_named(cli, make, save, tmp_path, message):
    path = save(make("a"), make("b"))
    edit(path, DAMAGE[message])
    error = cli("leaderboard", "--out", tmp_path, "--check", status=1).err
    assert str(path) in error and message in error


@pytest.mark.parametrize(
    "name", ["records/cut.json", "leaks.json", "rescored.json", "reported/x.yaml"]
)
@pytest.mark.parametrize("text", ['{"format": 1, "method', "", "[]", '{"format": 2}'])
def test_any_unreadable_input_is_named(cli, tmp_path, name, text):
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    error = cli("leaderboard", "--out", tmp_path, status=1).err
    assert str(path) in error and ("Upgrade" in error) == ("2" in text)


@pytest.fixture
def submission(make, save, pairs, tmp_path):
    record = make(source="maps")
    for name, pred, mask in pairs(record.names, 0.2, 0, 0):
        write_png(tmp_path / "maps" / f"{name}.png", pred)
        write_png(tmp_path / "masks" / f"{name}.png", mask)
    return save(record), tmp_path / "maps", tmp_path / "masks"


def test_a_row_is_rescored_until_its_record_changes(cli, submission, tmp_path):
    def evidence():
        cli("leaderboard", "--out", tmp_path)
        return csv_rows(tmp_path)[0]["evidence"]

    assert evidence() == "self-reported"
    cli("verify", *submission)
    assert evidence() == "rescored"
    edit(submission[0], lambda fields: fields.update(parameters=1))
    assert evidence() == "self-reported"


def test_verify_refuses_figures_maps_and_masks_that_are_not_the_records(
    cli, make, submission, tmp_path
):
    record, maps, masks = submission
    better = make(noise=0.05).model_dump(include={"scores", "per_image", "curves"})
    edit(record, lambda fields: fields.update(better))
    assert (
        "do not give the record's figures for s_measure" in cli("verify", *submission, status=1).err
    )
    for folder, noun in ((maps, "maps"), (masks, "masks")):
        shutil.copy(folder / "image-001.png", folder / "image-000.png")
        assert f"The {noun} in" in cli("verify", *submission, status=1).err
    (maps / "image-000.png").unlink()
    assert "lacks 1 of the record's maps: image-000" in cli("verify", *submission, status=1).err
    assert not (tmp_path / "rescored.json").exists()
