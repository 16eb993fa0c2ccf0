"""The parts of the ready models, at tiny sizes."""

import numpy as np
import pytest
import torch

from codbench.errors import CodbenchError
from codbench.models import Flow, Segmentor, Shapes
from codbench.models.backbones.dinov2 import DinoV2Backbone
from codbench.models.backbones.joined import JoinedBackbone
from codbench.models.interactive import InteractiveSegmentor, corrected, polygon_sketch
from codbench.models.prompt_encoders.mark_distances import MarkDistances
from codbench.prompts import ObjectPrompt, Prompt, paint
from codbench.testing.hosts import CNN, VIT
from codbench.testing.scenes import training_batch

PROMPTED = dict(
    input_size=128,
    backbone=CNN | dict(out_indices=[1, 2, 3]),
    prompt_encoder=dict(type="MarkDistances"),
    head=dict(type="PrototypeHead", width=8, detail_widths=[8, 8], dropout=0.0),
    losses=dict(bce=dict(type="BCELoss")),
)
ROWS, COLUMNS = np.mgrid[:128, :128]


def disc(x, y, radius):
    return np.hypot(COLUMNS - x, ROWS - y) < radius


def embedded(**marks):
    return MarkDistances(Shapes(128))([ObjectPrompt(**marks)], Flow(torch.zeros(1, 3, 128, 128)))


def test_dinov2_in_bfloat16_gives_what_timm_does():
    torch.manual_seed(0)
    backbone = DinoV2Backbone("small", [1, 2], 56, pretrained=False).eval()
    for block in backbone.net.model.blocks:  # as it starts, attention is flat and weighs nothing
        torch.nn.init.ones_(block.ls1.gamma)
        torch.nn.init.normal_(block.attn.qkv.weight, std=0.07)
    images = torch.rand(2, 3, 56, 56)
    with torch.no_grad():
        expected = backbone.net(backbone.normalise(images))
        with torch.autocast("cpu", torch.bfloat16):
            levels = backbone(images)
    for ours, theirs in zip(levels, expected, strict=True):
        assert (ours - theirs).norm() < 0.03 * theirs.norm()


def test_joined_levels_run_from_fine_to_coarse():
    joined = JoinedBackbone([VIT, CNN], input_size=64).eval()
    images = torch.rand(1, 3, 64, 64)
    features = joined(images)
    assert [tuple(each.shape[1:3]) for each in features] == [
        (level.channels, 64 // level.stride) for level in joined.levels
    ]
    assert sorted(joined.levels, key=lambda level: level.stride) == list(joined.levels)
    for own in (*joined.backbones[0](images), *joined.backbones[1](images)):
        assert any(torch.equal(own, each) for each in features)


def test_a_box_lands_where_it_was_drawn():
    maps = embedded(box=[15.5, 31.5, 63.5, 111.5]).maps
    inside = np.zeros((32, 32), bool)
    inside[8:28, 4:16] = True
    assert np.array_equal(maps["inside"][0, 0] > maps["around"][0, 0], inside)


def test_each_kind_of_mark_and_each_mix_looks_different():
    outline, line = [[[20, 20], [90, 20], [90, 90], [20, 90], [20, 20]]], [[[50, 50], [51, 50]]]
    prompts = [
        dict(sketch=outline),
        dict(box=[20, 20, 90, 90]),
        dict(point=[[50, 50]]),
        dict(scribble=line),
        dict(sketch=outline, point=[[50, 50]]),
        dict(sketch=outline, background_point=[[50, 50]]),
        dict(box=[20, 20, 90, 90], scribble=line),
    ]
    assert len({embedded(**marks).dense.numpy().tobytes() for marks in prompts}) == len(prompts)


@pytest.mark.parametrize(
    "marks",
    [
        dict(point=[[-500, 9000]]),
        dict(box=[-9, -9, 999, 999]),
        dict(box=[5, 5, 5, 5]),
        dict(sketch=[[[300, 300], [400, 300], [400, 400]]]),
        dict(sketch=[[[5, 5]]], background_scribble=[[[-50, -50], [-60, -60]]]),
    ],
    ids=str,
)
def test_marks_off_the_image_or_without_area_give_bounded_maps(marks):
    assert embedded(**marks).dense.abs().max() <= 1
    model = Segmentor(**PROMPTED).eval()
    model.answer(model.encode(np.zeros((128, 128, 3), np.uint8)), Prompt.of(**marks), (9, 9))


def test_before_training_a_sketch_is_filled():
    torch.manual_seed(0)
    model = Segmentor(**PROMPTED).eval()
    prompt = Prompt.of(sketch=[[[20, 30], [100, 20], [60, 110], [20, 30]]])
    mask = model.answer(model.encode(np.zeros((128, 128, 3), np.uint8)), prompt, (128, 128)) > 127
    filled = paint(prompt.objects[0], (128, 128))
    assert (mask & filled).sum() > 0.9 * (mask | filled).sum()


def test_a_background_mark_overrules_a_confident_head():
    model = Segmentor(**PROMPTED | dict(input_size=448)).eval()
    torch.nn.init.constant_(model.head.logits[0].bias, 12.0)
    prompt = Prompt.of(
        point=[[200, 200]],
        background_point=[[101, 50]],
        background_scribble=[[[300, 301], [400, 301]]],
    )
    encoded = model.encode(np.zeros((448, 448, 3), np.uint8))
    mask = model.answer(encoded, prompt, (448, 448)) > 127
    assert not mask[50, 101] and not mask[301, 300:400].any()
    assert mask[80:280].all()


@pytest.mark.parametrize("seed", range(10))
def test_corrections_fall_on_the_faults_and_join_the_nearest_object(seed):
    mask = disc(30, 30, 15) | disc(95, 95, 20)
    guess = disc(30, 30, 15) | disc(100, 20, 10)
    prompt = Prompt((ObjectPrompt(box=[15, 15, 45, 45]), ObjectPrompt(box=[75, 75, 115, 115])))
    rng = np.random.default_rng(seed)
    tries = [corrected(prompt, guess, mask, rng).objects for _ in range(8)]
    for found, lost in tries:
        assert not len(found.point)
        assert np.array_equal(found.background_point, lost.background_point)
        assert all(disc(95, 95, 20)[y, x] for x, y in lost.point.astype(int))
        assert not any(mask[y, x] for x, y in lost.background_point.astype(int))
    assert any(len(lost.point) for _, lost in tries)
    assert any(guess[y, x] for _, lost in tries for x, y in lost.background_point.astype(int))


@pytest.mark.parametrize("seed", range(10))
def test_a_polygon_follows_its_object_with_few_corners(seed):
    mask = disc(60, 70, 40)
    (marks,) = polygon_sketch(mask, np.random.default_rng(seed)).objects
    filled = paint(marks, (128, 128))
    assert (filled & mask).sum() > 0.75 * (filled | mask).sum()
    assert len(marks.sketch[0]) < 50


def test_training_sees_corrections_and_repeats_with_torchs_seed():
    model = InteractiveSegmentor(polygons=1, corrections=1, **PROMPTED).train()
    batch, seen, losses = training_batch(model), [], []
    model.prompt_encoder.register_forward_pre_hook(lambda _, given: seen.extend(given[0]))
    for seed in (0, 0, 1):
        torch.manual_seed(seed)
        losses.append(model(**batch)["bce"].item())
    assert losses[0] == losses[1] != losses[2]
    assert any(len(marks.background_point) for marks in seen)


def test_a_mistyped_or_unprompted_interactive_model_is_refused():
    with pytest.raises(CodbenchError, match="input_size"):
        InteractiveSegmentor(**PROMPTED, input_sise=64)
    with pytest.raises(CodbenchError, match="needs a prompt encoder"):
        InteractiveSegmentor(**PROMPTED | dict(prompt_encoder=None))
