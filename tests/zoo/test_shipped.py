"""Every shipped config and suite works, with no download."""

import pytest
import torch

from codbench.data.synthetic import write_synthetic_set
from codbench.engine.building import build_model
from codbench.engine.config_keys import needs_training
from codbench.engine.predictor import load
from codbench.engine.training import stages_of, train
from codbench.io.shipped import shipped_suites
from codbench.testing import check_model
from tests.zoo.small import all_configs, cases, distinct, models_of, shrink


def one_step(config):
    """The config's own recipe, stage by stage, cut to one batch of two images."""
    stages = []
    for stage in stages_of(shrink(config)):
        length = "max_epochs" if stage["train_cfg"].get("max_epochs") else "max_iters"
        loader = dict(batch_size=2, accumulation=1, num_workers=0)
        stages.append(
            stage
            | dict(data=None, train_cfg={length: 1})
            | dict(train_dataloader=stage.get("train_dataloader", {}) | loader)
        )
    changes = [{key: whole(value) for key, value in stage.items()} for stage in stages]
    return stages[0] | dict(stages=changes if len(stages) > 1 else None)


def whole(value):
    return value | dict(_delete_=True) if isinstance(value, dict) else value


TRAINED = {name: config for name, config in all_configs().items() if needs_training(config)}
UNTRAINED = {name: config for name, config in all_configs().items() if name not in TRAINED}


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))


@pytest.fixture(scope="module")
def two_images(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two") / "images"
    write_synthetic_set(folder, 2, seed=0)
    return folder


@cases(models_of(all_configs()))
def test_model_builds_at_its_full_size(config):
    with torch.device("meta"):
        model = build_model(config)
    assert model.frame.side == config["model"].get("input_size", model.frame.side)


@cases(distinct({name: one_step(config) for name, config in TRAINED.items()}))
def test_config_trains_and_its_checkpoint_predicts(config, two_images, tmp_path):
    checkpoint = train(config, two_images, tmp_path / "run")
    predictor = load(checkpoint)
    assert predictor.training.image_set.count == 2
    check_model(predictor.model)
    for file in tmp_path.rglob("*.safetensors"):  # pytest keeps its folders
        file.unlink()


@cases(distinct({name: shrink(config) for name, config in UNTRAINED.items()}))
def test_config_without_training_predicts(config):
    check_model(build_model(config))


@pytest.mark.parametrize("suite", shipped_suites())
def test_suite_passes_a_dry_run(suite, cli, tmp_path):
    assert "test on" in cli("bench", suite, "--dry-run", "--out", tmp_path / "out").out
    assert not list(tmp_path.rglob("*.safetensors"))
