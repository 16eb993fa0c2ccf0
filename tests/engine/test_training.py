import shutil

import pytest
import timm
import torch
from mmengine.hooks import Hook
from mmengine.registry import HOOKS
from safetensors.torch import save_file

import codbench
from codbench.engine import runner
from codbench.engine.checkpoint import read_checkpoint
from codbench.engine.config import load_config
from codbench.engine.hooks import saved_steps
from codbench.engine.training import train
from codbench.errors import CodbenchError
from codbench.results.store import read_records


@HOOKS.register_module()
class Watcher(Hook):
    """Notes each iteration, and stops the run at `stop_at`."""

    stop_at = None
    iterations = None
    first_weights = None

    def before_train(self, runner):
        Watcher.iterations = []
        Watcher.first_weights = {k: v.clone() for k, v in runner.model.module.state_dict().items()}

    def before_train_iter(self, runner, batch_idx, data_batch=None):
        if runner.iter == Watcher.stop_at:
            raise KeyboardInterrupt
        Watcher.iterations.append(runner.iter)


WATCHED = {"custom_hooks": [{"type": "Watcher"}]}


def weights(path):
    return read_checkpoint(path).weights


def assert_same(first, second):
    torch.testing.assert_close(first, second, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("options", "resumes_at"),
    [
        ({"train_dataloader.num_workers": 2}, 3),
        (
            {
                "train_cfg.max_iters": 9,
                "default_hooks.checkpoint.interval": 2,
                "train_dataloader.num_workers": 2,
            },
            4,
        ),
        ({"data.val_fraction": 0.1, "train_dataloader.batch_size": 3}, 3),
    ],
)
def test_resume_is_bit_exact(tiny_config, tmp_path, monkeypatch, options, resumes_at):
    config = load_config(tiny_config, WATCHED | options)
    unbroken = train(config, None, tmp_path / "unbroken")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Watcher, "stop_at", 5)
        train(config, None, tmp_path / "broken")
    resumed = train(config, None, tmp_path / "broken", resume=True)
    assert Watcher.iterations == list(range(resumes_at, 9))
    assert_same(weights(resumed), weights(unbroken))


def test_the_seed_alone_decides_the_weights(tiny_config, tiny_checkpoint, tmp_path):
    again = train(
        load_config(tiny_config, {"train_dataloader.num_workers": 1}), None, tmp_path / "a"
    )
    other = train(load_config(tiny_config, {"randomness.seed": 1}), None, tmp_path / "b")
    assert_same(weights(again), weights(tiny_checkpoint))
    assert not torch.equal(*(weights(each)["head.layers.2.weight"] for each in (again, other)))


@pytest.fixture
def pretrained(tmp_path):
    source = timm.create_model("test_resnet").state_dict()
    save_file(source, tmp_path / "timm.safetensors")
    return source, {"model.backbone.pretrained": str(tmp_path / "timm.safetensors")}


def test_pretrained_tensors_reach_the_first_step(tiny_config, tmp_path, pretrained):
    source, options = pretrained
    train(load_config(tiny_config, WATCHED | options), None, tmp_path / "run")
    for key in source.keys() - {"fc.weight", "fc.bias"}:
        assert_same(Watcher.first_weights[f"backbone.net.{key}"], source[key])


def test_an_export_leaves_out_the_frozen_backbone(
    cli, tiny_config, tiny_data, tmp_path, pretrained
):
    config = load_config(tiny_config, pretrained[1] | {"model.frozen": ["backbone"]})
    whole, slim = train(config, None, tmp_path / "run"), tmp_path / "slim.safetensors"
    cli("export", whole, slim)
    assert {key.split(".")[0] for key in weights(slim)} == {"head"}
    photo = next((tiny_data / "exam/Imgs").iterdir())
    assert (codbench.load(slim).predict(photo) == codbench.load(whole).predict(photo)).all()

    save_file({key: 2 * each for key, each in pretrained[0].items()}, tmp_path / "timm.safetensors")
    with pytest.raises(CodbenchError, match="is not the one that"):
        codbench.load(slim)


def test_missing_pretrained_weights_are_an_error(tiny_config, tmp_path):
    config = load_config(tiny_config, {"model.backbone.pretrained": str(tmp_path / "no.pth")})
    with pytest.raises(CodbenchError, match="Cannot get the pretrained weights"):
        train(config, None, tmp_path)


def test_the_old_checkpoint_outlives_a_failed_save(tiny_config, tmp_path, monkeypatch):
    def fail_the_second(path, checkpoint, save=runner.save_checkpoint):
        if saved_steps(tmp_path):
            raise CodbenchError("full")
        save(path, checkpoint)

    monkeypatch.setattr(runner, "save_checkpoint", fail_the_second)
    with pytest.raises(CodbenchError, match="full"):
        train(load_config(tiny_config), None, tmp_path)
    assert [read_checkpoint(path).state["epochs"] for path in saved_steps(tmp_path)] == [1]


def test_a_finished_run_is_neither_replaced_nor_mixed(cli, tiny_config, tiny_checkpoint, tmp_path):
    run = shutil.copytree(tiny_checkpoint.parent, tmp_path / "run")
    assert [path.name for path in saved_steps(run)] == ["iter_9.safetensors"]
    assert "already holds a run" in cli("train", tiny_config, "--work-dir", run, status=1).err
    other = ["--resume", "--cfg-options", "optim_wrapper.optimizer.lr=1", "train_cfg.max_epochs=3"]
    assert (
        "another optim_wrapper"
        in cli("train", tiny_config, "--work-dir", run, *other, status=1).err
    )
    assert (run / "model.safetensors").read_bytes() == tiny_checkpoint.read_bytes()


def test_a_stage_starts_from_the_one_before(tiny_config, tmp_path):
    stages = [{"model": {"frozen": ["backbone"]}}, {"train_cfg": {"max_iters": 1}}]
    config = load_config(tiny_config, WATCHED | {"stages": stages})
    train(config, None, tmp_path)
    assert_same(Watcher.first_weights, weights(tmp_path / "stage-1/model.safetensors"))
    assert Watcher.iterations == [0]
    assert train(config, None, tmp_path, resume=True) == tmp_path / "model.safetensors"


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("optim_wrapper.optimizer.type=AdamV", "Did you mean Adam"),
        ("optim_wrapper.optimizer.lr=1e30", "Training diverged"),
        ("optim_wrapper.optimizer.weightdecay=1", "Did you mean weight_decay"),
        ("train_dataloader.accumulation=4", "needs two images"),
        ("optim_wrapper.optimizer.lr=-1", "learning rate"),
        ("optim_wrapper.clip_grad.maxnorm=1", "Did you mean max_norm"),
        ("param_scheduler.0.gama=0.1", "gama"),
        ("visualizer.type=Visualiser", "Visualiser"),
        ("model.head.dropout=30", "Cannot build ConvHead"),
        ("model.head=None", "needs a `head`"),
        ("data.val_fraction=10%", "is a share"),
        ("model.losses=None", "no `losses`"),
        ("model.frozen=[backbone,head]", "no parameter to train"),
        ("train_pipeline.0.type=RandomFlop", "Did you mean RandomFlip"),
        ("data.train=CAMO-train", "pass --data"),
    ],
)
def test_mistakes(cli, tiny_config, tmp_path, option, message):
    outcome = cli("train", tiny_config, "--work-dir", tmp_path, "--cfg-options", option, status=1)
    assert message in outcome.err


def test_a_truncated_image_is_named_by_a_worker(cli, tiny_config, tiny_data, tmp_path):
    photo = next((shutil.copytree(tiny_data / "learn", tmp_path / "cut") / "Imgs").iterdir())
    photo.write_bytes(photo.read_bytes()[:900])
    options = [f"data.train={tmp_path / 'cut'}", "train_dataloader.num_workers=1"]
    outcome = cli(
        "train", tiny_config, "--work-dir", tmp_path / "run", "--cfg-options", *options, status=1
    )
    assert outcome.err.splitlines()[-1].startswith(f"Error: Cannot read {photo}")


PLUGIN = """
from torch import nn

from codbench.models import Head
from codbench.registry import HEADS


@HEADS.register_module()
class OneByOne(Head):
    def __init__(self, given):
        super().__init__()
        self.conv = nn.Conv2d(given.levels[0].channels, 1, 1)

    def forward(self, flow):
        return {"prediction": self.conv(flow.features[0])}
"""


def test_a_plugin_trains_resumes_tests_and_fine_tunes(cli, tiny_config, tmp_path, monkeypatch):
    (tmp_path / "plugin.py").write_text(PLUGIN)
    (tmp_path / "mine.py").write_text(
        f"_base_ = {str(tiny_config)!r}\nmodel = dict(head=dict(type='OneByOne'))\n"
        "custom_hooks = [dict(type='Watcher')]"
    )
    monkeypatch.chdir(tmp_path)
    assert "--plugin" in cli("train", "mine.py", status=1).err
    with monkeypatch.context() as patch:
        patch.setattr(Watcher, "stop_at", 4)
        cli("train", "mine.py", "--plugin", "plugin.py", status=130)
    cli("train", "mine.py", "--plugin", "plugin.py", "--resume")
    assert Watcher.iterations[0] == 3

    cli("test", "work_dirs/mine/model.safetensors", "--plugin", "plugin.py")
    (record,) = read_records(tmp_path / "work_dirs/mine/records")
    assert (record.method, record.config["model"]["head"]) == ("mine", {"type": "OneByOne"})

    first = tmp_path / "work_dirs/mine/model.safetensors"
    cli("train", "mine.py", "--plugin", "plugin.py", "--init", first, "--work-dir", "tuned")
    assert_same(Watcher.first_weights, weights(first))


def test_tensorboard_gets_loss_curves_and_overlays(tiny_config, tiny_checkpoint, tmp_path):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    options = {
        "visualizer": {"type": "Visualizer", "vis_backends": [{"type": "TensorboardVisBackend"}]},
        "custom_hooks": [{"type": "OverlayHook", "interval": 4}],
    }
    result = train(load_config(tiny_config, options), None, tmp_path)
    log = events.EventAccumulator(str(next(tmp_path.glob("*/vis_data")))).Reload()
    assert [event.step for event in log.Scalars("loss")] == [3, 6, 9]
    assert [event.step for event in log.Images("prediction_above_mask")] == [4, 8, 9]
    assert_same(weights(result), weights(tiny_checkpoint))
