"""The shipped weights. The slow tests fetch the two encoders from the Hub."""

import numpy as np
import pytest

import codbench
from codbench.data.splits import find_split
from codbench.engine.building import build_model
from codbench.engine.checkpoint import read_checkpoint
from codbench.engine.config import load_config
from codbench.engine.training import recipe
from codbench.io.shipped import shipped_configs
from codbench.metrics import score
from codbench.prompts import PROMPT_TYPES, Prompt, paint, simulate

NAMES = ("cod-auto", "cod-sketch")


@pytest.mark.parametrize("name", NAMES)
def test_the_weights_are_small_and_came_from_the_config_beside_them(name):
    path = shipped_configs()[name].with_suffix(".safetensors")
    checkpoint, config = read_checkpoint(path), load_config(name)
    assert path.stat().st_size <= 10e6
    assert recipe(checkpoint.config) == recipe(config)
    tensors = build_model(config).state_dict()
    assert {*checkpoint.weights, *checkpoint.left_out} == {*tensors}
    assert all(tensors[key].shape == each.shape for key, each in checkpoint.weights.items())


def test_one_feature_cache_serves_both():
    first, second = (
        [config["model"][key] for key in ("backbone", "input_size")]
        + [config["train_pipeline"], config["train_dataloader"]["views"]]
        for config in map(load_config, NAMES)
    )
    assert first == second


@pytest.fixture(scope="module")
def pairs(real_data):
    return find_split("CHAMELEON", real_data).pairs[::15]


@pytest.fixture(scope="module")
def encoded(pairs):
    model = codbench.load("cod-sketch")
    return model, [(model.encode(pair.image), pair.upright_mask()) for pair in pairs]


@pytest.mark.slow
def test_cod_auto_finds_real_animals(pairs):
    model = codbench.load("cod-auto")
    scores = [score(model.predict(pair.image), pair.upright_mask()).s_measure for pair in pairs]
    assert np.mean(scores) > 0.8


@pytest.mark.slow
@pytest.mark.parametrize("kind", PROMPT_TYPES)
def test_cod_sketch_beats_painting_the_prompt(encoded, kind):
    (model, images), rng, gains = encoded, np.random.default_rng(0), []
    for image, mask in images:
        prompt = simulate(mask, kind, "rough", rng)
        painted = np.any([paint(marks, image.size) for marks in prompt.objects], axis=0)
        gains.append(score(model.answer(image, prompt), mask).iou - score(painted, mask).iou)
    assert np.mean(gains) > 0.03


@pytest.mark.slow
def test_cod_sketch_gives_up_a_place_that_is_marked_as_background(encoded):
    model, images = encoded
    for image, mask in images:
        (marks, *_) = simulate(mask, "box", "careful", np.random.default_rng(0)).objects
        before = model.answer(image, Prompt.of(box=marks.box)) > 127
        y, x = np.argwhere(before)[before.sum() // 2]
        after = model.answer(image, Prompt.of(box=marks.box, background_point=[[x, y]])) > 127
        assert not after[y, x]
        assert (after & before).sum() > before.sum() / 2
