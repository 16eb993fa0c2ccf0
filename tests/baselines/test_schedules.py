"""The learning rates that the `paper` configs really give."""

import math

import pytest
from mmengine.optim import build_optim_wrapper
from mmengine.registry import PARAM_SCHEDULERS
from torch import nn

from codbench.engine.config import load_config
from codbench.registry import MODELS

STEPS = 100  # in an epoch


def rates(name):
    """The rate at the start of each epoch."""
    config = load_config(name)
    wrapper = build_optim_wrapper(nn.Linear(1, 1, bias=False), config["optim_wrapper"])
    epochs, schedulers = config["train_cfg"]["max_epochs"], []
    for spec in config["param_scheduler"]:
        end = epochs if spec.get("by_epoch", True) else epochs * STEPS
        defaults = dict(optimizer=wrapper, epoch_length=STEPS, end=end)
        schedulers.append(PARAM_SCHEDULERS.build(spec, default_args=defaults))
    for step in range(epochs * STEPS):
        if step % STEPS == 0:
            yield wrapper.param_groups[0]["lr"]
        wrapper.step()
        for scheduler in schedulers:
            if not scheduler.by_epoch or (step + 1) % STEPS == 0:
                scheduler.step()


@pytest.mark.parametrize(
    ("name", "epochs", "rate"),
    [
        ("suranet-c-paper", 100, lambda epoch: 1e-4 * 0.1 ** (epoch // 30)),
        ("sinet-paper", 39, lambda epoch: 1e-4 * 0.1 ** max(0, epoch + 1 - 29)),
        ("pfnet-paper", 45, lambda epoch: 1e-3 * (1 - epoch / 45) ** 0.9),
        ("zoomnet-paper", 40, lambda epoch: 0.05 * max(1e-4, 1 - abs(epoch / 20 - 1))),
        ("r2cnet-paper", 54, lambda epoch: 5e-4 * (1 + math.cos(math.pi * epoch / 100)) / 2),
    ],
)
def test_rates(name, epochs, rate):
    expected = [rate(epoch) for epoch in range(epochs)]
    assert list(rates(name)) == pytest.approx(expected, rel=0.015, abs=0)


def test_zoomnets_stem_stays_and_its_new_layers_get_the_whole_rate():
    small = {"model.input_size": 96, "model.backbone.backbone.name": "resnet18"}
    config = load_config("zoomnet-paper", small)
    model = MODELS.build(config["model"])
    groups = build_optim_wrapper(model, config["optim_wrapper"]).optimizer.param_groups
    rate = {id(each): group["lr"] for group in groups for each in group["params"]}
    modules = ["trunk.net.conv1", "trunk.net.layer1.0.conv1", "reducers.0.conv"]
    found = [rate[id(model.backbone.get_submodule(each).weight)] for each in modules]
    assert found == pytest.approx([0, 0.005, 0.05])
