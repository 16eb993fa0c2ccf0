"""The prompt suites, their findings and `codbench preview`, on a few drawn images."""

import csv
import shutil

import numpy as np
import pytest
from PIL import Image

from codbench.bench.preview import OBJECT_INK, with_marks
from codbench.bench.suite import load_suite, plan_jobs
from codbench.engine.training import recipe
from codbench.metrics import score
from codbench.prompts import ImagePrompt, Prompt, PromptSet, paint, simulate
from codbench.registry import SUITE_STEPS

COUNT = 8
SMALL = {
    "model.input_size": 32,
    "model.backbone.size": (16, 1, 1),
    "model.backbone.pretrained": False,
}


@pytest.fixture
def data(tmp_path, scene):
    """A dataset, and timed sketches that are slower and better from image to image."""
    drawn, scores = {}, []
    for folder in ("Imgs", "GT"):
        (tmp_path / "own" / folder).mkdir(parents=True)
    for index in range(COUNT):
        image, mask = scene(centre=(0.25 + index / 100, 0.5), radii=(0.15, 0.25), seed=index)
        Image.fromarray(image).save(tmp_path / f"own/Imgs/{index}.png")
        Image.fromarray(mask).save(tmp_path / f"own/GT/{index}.png")
        style = dict(name="hand", roughness=2 - index / 4)
        prompt = simulate(mask, "sketch", style, np.random.default_rng(index))
        drawn[str(index)] = ImagePrompt(prompt, (96, 64), seconds=10.0 + index)
        scores.append(score(paint(drawn[str(index)].prompt.objects[0], (96, 64)), mask).s_measure)
    PromptSet("timed", "human", drawn).save(tmp_path / "timed.json")
    return tmp_path, scores


def table(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_a_suites_findings(data, cli):
    folder, fills = data
    models = ["fill"] + [
        dict(
            config="sam-vit-b",
            name=f"prior {prior}",
            group="Prior",
            options=SMALL | {"model.prompt_encoder.prior": prior},
        )
        for prior in (35, 5)
    ]
    steps = [
        dict(type=name) for name in ("PromptTypes", "Roughness", "DrawingTime", "PromptChecks")
    ]
    steps.append(
        dict(
            type="ParameterGrid",
            group="Prior",
            options=["model.prompt_encoder.prior"],
            keys=["mae"],
        )
    )
    prompts = [str(folder / "timed.json"), "rough", "sloppy", "wrong-place", "empty"]
    (folder / "suite.py").write_text(
        f"{models = }\n{prompts = }\nprompt_types = ['sketch']\n"
        f"datasets = [{str(folder / 'own')!r}]\nafter = {steps}\n"
    )
    cli("bench", folder / "suite.py", "--out", folder / "out")
    findings = folder / "out/findings"

    control, first, second = table(findings / "prompt-types.csv")[:3]
    assert (control["Model"], control["Prompts"], control["Gain"]) == ("fill", "timed (human)", "")
    assert float(control["S"]) == pytest.approx(np.mean(fills), abs=1e-3)
    for row in (first, second):
        assert float(row["Gain"]) == pytest.approx(float(row["S"]) - float(control["S"]), abs=2e-3)

    fits = {
        row["Sketch"]: float(row["Fit"])
        for row in table(findings / "accuracy-against-roughness.csv")
    }
    assert list(fits) == ["rough", "sloppy"] and fits["rough"] > fits["sloppy"]

    quarters = [
        r for r in table(findings / "accuracy-against-drawing-time.csv") if r["Model"] == "fill"
    ]
    assert [float(row["Median seconds"]) for row in quarters] == [10.5, 12.5, 14.5, 16.5]
    assert [float(row["S"]) for row in quarters] == pytest.approx(
        np.reshape(fills, (4, 2)).mean(1), abs=1e-3
    )

    check = table(findings / "wrong-and-empty-prompts.csv")[0]
    assert float(check["rough"]) == pytest.approx(fits["rough"], abs=1e-3)
    assert float(check["wrong-place"]) == float(check["empty"]) == 0

    grid = [row for row in table(findings / "prior.csv") if "timed" in row["Test set"]]
    assert [(row["prior"], row["MAE"]) for row in grid] == [
        ("5", second["MAE"]),
        ("35", first["MAE"]),
    ]
    assert len(list(findings.glob("*.png"))) == 4


@pytest.mark.parametrize(
    "name, trainings",
    [
        ("prompts", 4),
        ("paper-deepsketchcamo", 14),
        ("deepsketchcamo-table-4", 2),
        ("deepsketchcamo-table-5", 4),
        ("deepsketchcamo-table-6", 3),
        ("deepsketchcamo-table-7", 2),
        ("deepsketchcamo-losses", 13),
    ],
)
def test_a_shipped_suite_plans_its_distinct_trainings(name, trainings, tmp_path):
    suite = load_suite(name)
    assert all(map(SUITE_STEPS.build, suite.after))
    jobs = plan_jobs(suite, None, tmp_path)
    assert jobs[0].config["name"] == "fill"
    assert len({repr(recipe(job.config)) for job in jobs if job.trains}) == trainings


def test_marks_are_drawn_where_they_are(scene):
    image = scene()[0]
    drawn = with_marks(image, Prompt.of(point=[[80, 10]]))
    assert tuple(drawn[10, 80]) == OBJECT_INK
    assert np.argwhere((drawn != image).any(2)).mean(0) == pytest.approx([10, 80], abs=0.5)


def test_preview_has_a_column_for_each_type_and_model(data, cli):
    folder, out = data[0], data[0] / "new/preview.png"
    words = ["--model", "fill", "--prompt-type", "box", "--prompt-type", "sketch", "--count", 2]
    assert "2 images" in cli("preview", folder / "own", *words, "--out", out).out
    with Image.open(out) as picture:
        assert picture.width / picture.height == pytest.approx(5 / 2, abs=0.01)
    words = ["--prompts", folder / "timed.json", "--count", 50, "--out", out]
    assert f"{COUNT} images" in cli("preview", folder / "own/Imgs", *words).out


def test_preview_refuses_what_it_cannot_draw_or_would_spoil(data, cli, monkeypatch):
    folder = data[0]
    monkeypatch.chdir(folder)
    assert "made from masks" in cli("preview", "own/Imgs", status=1).err
    assert "must end in" in cli("preview", "own", "--out", "x.txt", status=1).err
    assert "among the images" in cli("preview", "own", "--out", "own/GT/0.png", status=1).err
    shutil.copy("own/Imgs/0.png", "0.png")
    assert "among the images" in cli("preview", "0.png", "--out", "0.png", status=1).err
    shutil.copy("0.png", "other.png")
    assert (
        "no prompt for any" in cli("preview", "other.png", "--prompts", "timed.json", status=1).err
    )
