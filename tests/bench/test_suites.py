import shutil
import subprocess
import sys

import pytest
from PIL import Image

from codbench.bench.job import _input_files
from codbench.bench.suite import load_suite, plan_jobs
from codbench.prompts.sources import SHIPPED
from codbench.results.store import read_records, record_files

PLUGIN = """
from codbench.models.heads.conv import ConvHead
from codbench.registry import HEADS
from beside import GAIN

@HEADS.register_module()
class Louder(ConvHead):
    def forward(self, flow):
        return {"prediction": GAIN * super().forward(flow)["prediction"]}
"""


@pytest.fixture
def bench(cli, tiny_config, tiny_data, tmp_path, monkeypatch):
    """Runs a suite of the given text on a private copy of the tiny data."""
    monkeypatch.chdir(tmp_path)
    for name in ("learn", "exam"):
        shutil.copytree(tiny_data / name, name)
    (tmp_path / "small.py").write_text(
        f"_base_ = {str(tiny_config)!r}\ndata = dict(train='learn', test=['exam'])\n"
        "train_cfg = dict(max_epochs=1)"
    )

    def run(text="models = ['small.py']", *words, status=0):
        (tmp_path / "suite.py").write_text(text)
        return cli("bench", "suite.py", "--out", "out", *words, status=status)

    return run


def mirror(path):
    Image.open(path).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(path)


def test_a_job_is_redone_exactly_when_an_input_changes(bench, tmp_path):
    def work(*words):
        log = bench("models = ['small.py']", *words).err
        return "Training" in log, "1 new" in log

    assert work() == (True, True)
    assert work() == (False, False)
    mirror(tmp_path / "exam/Imgs/synthetic-6-0000.png")
    assert work() == (False, True)
    record_files(tmp_path / "out/records")[0].unlink()
    assert work() == (False, True)
    mirror(tmp_path / "learn/Imgs/synthetic-5-0000.png")
    assert work() == (True, True)
    assert work("--cfg-options", "optim_wrapper.optimizer.lr=0.1") == (True, True)
    assert work() == (False, False)


def test_new_starting_weights_train_again(bench, tiny_checkpoint, tmp_path):
    suite = "models = [dict(config='small.py', options={'load_from': 'start.safetensors'})]"
    shutil.copy(tiny_checkpoint, "start.safetensors")
    assert "Training" in bench(suite).err
    assert "Training" not in bench(suite).err
    shutil.copy(next(tmp_path.glob("out/runs/*/model.safetensors")), "start.safetensors")
    assert "Training" in bench(suite).err


@pytest.mark.parametrize(
    "source", ["ours", "~/ours.json", "ours-perturb8", {"source": {"source": "ours"}, "perturb": 8}]
)
def test_training_prompts_count_as_input_however_they_are_named(source, tmp_path, monkeypatch):
    (file := tmp_path / "ours.json").write_text("{}")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setitem(SHIPPED, "ours", file)
    assert _input_files({"train_prompts": ["rough", {"name": "hand"}, source]}) == [file]


def test_a_change_in_a_parts_source_trains_again(bench, tmp_path, monkeypatch):
    (tmp_path / "plugin.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(tmp_path)

    def trains(beside):
        (tmp_path / "beside.py").write_text(beside)
        suite = "models = [dict(config='small.py', options={'model.head.type': 'Louder'})]"
        return "Training" in bench(suite, "--plugin", "plugin.py").err

    assert [trains(text) for text in ("GAIN = 2", "GAIN = 2  # why", "GAIN = 3")] == [
        True,
        False,
        True,
    ]


def test_changed_prompts_test_again(bench, tmp_path):
    bench("models = ['fill']\ndatasets = ['exam']\nprompt_types = ['sketch']")
    (saved,) = (tmp_path / "out/prompts").iterdir()
    shutil.copy(saved, "mine.json")
    suite = (
        "models = ['fill']\ndatasets = ['exam']\nprompts = ['mine.json']\nprompt_types = ['box']"
    )
    assert "1 new" in bench(suite).err
    assert "0 new" in bench(suite).err
    bench("models = ['fill']\ndatasets = ['exam']\nprompt_types = ['sketch']\nprompts = ['sloppy']")
    shutil.copy(next((tmp_path / "out/prompts").glob("*sloppy*")), "mine.json")
    assert "1 new" in bench(suite).err


def test_a_failed_job_stops_no_other(bench, tmp_path):
    broken = "dict(config='small.py', name='broken', options={'model.head.type': 'Nothing'})"
    outcome = bench(f"models = [{broken}, 'small.py']\nseeds = [0, 1]", status=1)
    assert (
        "2 of 4 jobs failed" in outcome.err
        and "broken, tiny, seed 1: There is no head" in outcome.err
    )
    assert "SYNTHETIC" in outcome.out
    assert {(r.method, r.seed) for r in read_records(tmp_path / "out/records")} == {
        ("small", 0),
        ("small", 1),
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("models = ['small.py']\nseed = [1]", "Did you mean seeds"),
        ("models = [dict(config='small.py', option={})]", "Did you mean options"),
        ("models = ['sinetv2-cpuu']", "Did you mean sinetv2-cpu"),
        ("models = ['small.py']\ndatasets = ['CAMO']", "pass --data"),
        (
            "models = ['small.py', dict(config='small.py', options={'load_from': 'other'})]",
            "Two different models",
        ),
    ],
)
def test_mistakes_stop_a_suite_before_training(bench, text, message):
    log = bench(text, status=1).err
    assert message in log and "Training" not in log


def test_two_processes_share_one_folder(bench, tmp_path):
    assert (
        "seed 1: train, then test on exam (5)"
        in bench("models = ['small.py']\nseeds = [0, 1]", "--dry-run").out
    )
    command = [sys.executable, "-m", "codbench", "bench", "suite.py", "--out", "out"]
    both = [subprocess.Popen(command, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    log = "".join(process.communicate()[1] for process in both)
    assert [process.returncode for process in both] == [0, 0], log
    assert (log.count("Training"), log.count("1 new")) == (2, 2)
    assert len(read_records(tmp_path / "out/records")) == 2


def test_a_job_on_each_device_gives_the_serial_scores(bench, tmp_path):
    suite = "models = ['small.py']\nseeds = [0, 1]"
    bench(suite, "--device", "cpu")
    serial = [record.per_image for record in read_records(tmp_path / "out/records")]
    shutil.rmtree("out")
    bench(suite, "--device", "cpu", "--device", "cpu")
    assert [record.per_image for record in read_records(tmp_path / "out/records")] == serial


def test_list_names_parts_configs_and_suites(cli):
    text = cli("list").out
    assert all(name in text for name in ("GroupReversalHead", "sinetv2-paper", "demo"))


def test_seeds_of_different_configs_are_not_averaged(bench, tmp_path):
    bench("models = ['small.py']\nseeds = [0, 1]")
    with (tmp_path / "small.py").open("a") as config:
        config.write("\nmodel = dict(input_size=48)")
    assert "come from different configs" in bench(status=1).err
    bench("models = ['small.py']\nseeds = [0, 1]")


def test_a_ready_model_takes_its_options(bench, tiny_checkpoint, tmp_path):
    shutil.copy(tiny_checkpoint, "small.safetensors")
    entries = [
        dict(config="small.py", train=False, options={"model.input_size": s}) for s in (32, 64)
    ]
    assert "Training" not in bench(f"models = {entries}").err
    first, second = read_records(tmp_path / "out/records")
    assert first.scores != second.scores


def test_a_model_is_in_the_suites_group_unless_it_names_its_own(tmp_path):
    models = ["fill", dict(config="sinetv2-demo", group="own")]
    (tmp_path / "suite.py").write_text(f"group = 'all'\nmodels = {models}")
    jobs = plan_jobs(load_suite(tmp_path / "suite.py"), None, tmp_path)
    assert [job.config["group"] for job in jobs] == ["all", "own"]
