import shutil

import numpy as np
import pytest

from codbench.bench.steps.pseudo_labels import LabelFromSketches
from codbench.bench.suite import SuiteRun, load_suite, plan_jobs
from codbench.data.splits import find_split
from codbench.engine.predictor import Predictor
from codbench.errors import CodbenchError
from codbench.io.images import read_mask
from codbench.prompts import ImagePrompt, Prompt, PromptSet
from codbench.results.statistics import compare_runs
from codbench.results.store import read_record

QUICK = ["--cfg-options", "train_cfg.max_epochs=1", "model.input_size=64"]


@pytest.fixture
def six(tmp_path):
    for pair in find_split("synthetic-train", None).pairs[:6]:
        for file, kind in [(pair.image, "Imgs"), (pair.mask, "GT")]:
            (tmp_path / "six" / kind).mkdir(parents=True, exist_ok=True)
            shutil.copy(file, tmp_path / "six" / kind)
    return find_split(tmp_path / "six", None)


def label(tmp_path, model="fill", **options):
    step = LabelFromSketches(model, str(tmp_path / "six"), "made", **options)
    return step(SuiteRun(load_suite("demo"), None, tmp_path / "out"))


def squares(split, side, path, **options):
    prompt = Prompt.of(sketch=[[(0, 0), (side - 1, 0), (side - 1, side - 1), (0, side - 1)]])
    images = {pair.name: ImagePrompt(prompt, pair.image_size()) for pair in split.pairs}
    PromptSet("squares", "model-labelled", images, **options).save(path)
    return str(path)


def test_masks_follow_the_sketches_and_only_missing_ones_are_made(six, tmp_path, monkeypatch):
    def areas():
        return [read_mask(path).sum() for path in tmp_path.glob("out/pseudo-labels/made/GT/*")]

    text = label(tmp_path, prompts=squares(six, 50, tmp_path / "p.json"))
    inside = np.array([pair.upright_mask()[:50, :50].sum() for pair in six.pairs])
    whole = np.array([pair.upright_mask().sum() for pair in six.pairs])
    assert text.endswith(f"true masks: {np.mean(inside / (2500 + whole - inside)):.3f}.")
    assert areas() == [2500] * 6

    label(tmp_path, prompts=squares(six, 20, tmp_path / "p.json"))
    assert areas() == [400] * 6

    next(tmp_path.glob("out/pseudo-labels/made/GT/*")).unlink()
    calls, predict = [], Predictor.predict
    monkeypatch.setattr(Predictor, "predict", lambda *given: calls.append(1) or predict(*given))
    label(tmp_path, prompts=str(tmp_path / "p.json"))
    assert (len(calls), areas()) == (1, [400] * 6)


def test_a_model_may_not_label_what_it_trained_on(six, tmp_path):
    (config := tmp_path / "teacher.py").write_text(f"""
_base_ = "codbench::demo/conv_demo.py"
data = dict(train={str(tmp_path / "six")!r})
model = dict(input_size=64, neck=dict(type="AddPrompt"),
             prompt_encoder=dict(type="SketchEncoder", width=8, pretrained=False))
train_cfg = dict(max_epochs=1)
""")
    with pytest.raises(CodbenchError, match="trained on 6 of the 6"):
        label(tmp_path, str(config), train=True)


def test_a_suite_trains_on_both_and_tests_for_equivalence(six, tmp_path, cli):
    sets = {"true": str(tmp_path / "six"), "made": "{out}/pseudo-labels/made"}
    suite = dict(
        before=[dict(type="LabelFromSketches", model="fill", dataset=sets["true"], folder="made")],
        models=[
            dict(config="conv-demo", name=name, options={"data.train": folder})
            for name, folder in sets.items()
        ],
        after=[dict(type="CompareStudents", pairs=[["made", "true"]], margin=0.5)],
    )
    (tmp_path / "suite.py").write_text("\n".join(f"{k} = {v!r}" for k, v in suite.items()))
    cli("bench", tmp_path / "suite.py", "--out", tmp_path / "out", *QUICK)
    made, true = map(read_record, sorted(tmp_path.glob("out/records/*/*.json")))
    assert made.training_set.fingerprint != true.training_set.fingerprint
    text = (tmp_path / "out/pseudo-labels/comparison.txt").read_text()
    assert f"{compare_runs([made], [true], 's_measure').difference.mean:+.4f}" in text
    assert "equivalent within 0.5" in text and "no saving in labelling" in text


@pytest.mark.parametrize("name", ["pseudo-labels", "pseudo-labels-paper"])
def test_the_arms_of_a_shipped_suite_differ_in_their_masks_alone(name, tmp_path, cli):
    suite = load_suite(name)
    jobs = plan_jobs(suite, None, tmp_path)
    for pair in suite.after[0]["pairs"]:
        a, b = ([job.config for job in jobs if job.config["name"] == each] for each in pair)
        assert len(a) == len(b) == 3
        for first, second in zip(a, b, strict=True):
            assert {key for key in first if first[key] != second[key]} == {"name", "data"}
    assert "from sketches" in cli("bench", name, "--dry-run", "--out", tmp_path).out
    assert not list(tmp_path.iterdir())
