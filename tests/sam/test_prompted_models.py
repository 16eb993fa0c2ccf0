import numpy as np
import pytest
import torch

import codbench
from codbench.engine.building import build_model
from codbench.engine.config import load_config
from codbench.engine.training import stages_of
from codbench.errors import CodbenchError
from codbench.prompts import PROMPT_TYPES, Prompt, paint, simulate

LOOP = [[20, 10], [70, 10], [70, 50], [20, 50], [20, 11]]


@pytest.fixture(scope="module")
def sam2(small):
    return small("sam2-tiny")


def answer(model, image, prompt):
    encoded = model.encode(image)
    return model.answer(encoded, prompt, encoded.size)


def batch(scene, kind):
    places = [(0.3, 0.3), (0.7, 0.6)]
    pairs = [scene((64, 64), centre, (0.2, 0.25), seed) for seed, centre in enumerate(places)]
    images, masks = (torch.from_numpy(np.stack(each)) for each in zip(*pairs, strict=True))
    prompts = [simulate(mask, kind, "rough", np.random.default_rng(0)) for _, mask in pairs]
    return pairs, (images.permute(0, 3, 1, 2), {"mask": 255 * masks[:, None].byte()}, prompts)


@pytest.mark.parametrize("kind", PROMPT_TYPES)
def test_fill_paints_at_the_images_own_size(kind, scene):
    image, mask = scene((1500, 700))
    prompt = simulate(mask, kind, "rough", np.random.default_rng(0))
    painted = codbench.load("fill").predict(image, prompt)
    assert np.array_equal(painted, 255 * paint(prompt.objects[0], (1500, 700)))


def test_fill_scales_to_the_asked_size_and_needs_a_prompt(scene):
    fill, image = codbench.load("fill"), scene()[0]
    doubled = fill.predict(image, Prompt.of(box=[10, 10, 29, 39]), (192, 128))
    assert np.argwhere(doubled).mean(0) == pytest.approx([49.5, 39.5], abs=0.6)
    assert not fill.predict(image, Prompt()).any()
    with pytest.raises(CodbenchError, match="needs a sketch"):
        fill.predict(image)


@pytest.mark.parametrize("schedule", ["cpu", "paper"])
@pytest.mark.parametrize("kind", ["point", "box", "scribble"])
def test_the_types_differ_in_the_encoders_name_alone(kind, schedule):
    config = load_config(f"deepsketchcamo-{kind}-{schedule}")
    assert config["model"]["prompt_encoder"]["type"] == f"{kind.title()}Encoder"
    config["model"]["prompt_encoder"]["type"] = "SketchEncoder"
    assert config == load_config(f"deepsketchcamo-{schedule}")


@pytest.mark.parametrize("kind", PROMPT_TYPES)
def test_each_encoder_steers_a_cnn(kind, scene):
    encoder = dict(type=f"{kind.title()}Encoder", width=16, shrink=2)
    options = {"model.prompt_encoder": encoder, "model.neck": dict(type="AddPrompt")}
    model = build_model(load_config("conv-demo", options)).eval()
    assert model.prompt_types == (kind,)
    pairs, (*_, prompts) = batch(scene, kind)
    encoded = model.encode(pairs[0][0])
    here, there = (model.logits(encoded, prompt)["prediction"] for prompt in prompts)
    assert not torch.equal(here, there)


def train(model, arguments, steps):
    """Returns the names of the parameters that had a gradient."""
    trainable = {name: p for name, p in model.named_parameters() if p.requires_grad}
    optimiser, reached = torch.optim.AdamW(trainable.values(), 5e-4, fused=True), set()
    model.train()
    for _ in range(steps):
        optimiser.zero_grad()
        sum(model(*arguments).values()).backward()
        reached |= {name for name, p in trainable.items() if p.grad is not None and p.grad.any()}
        torch.nn.utils.clip_grad_norm_(trainable.values(), 1)
        optimiser.step()
    model.eval()
    return reached


@pytest.mark.parametrize("name", ["deepsketchcamo-paper", "deepsketchcamo-cpu", "uniref-paper"])
def test_every_trainable_parameter_gets_a_gradient_within_three_steps(name, small, scene):
    model = small(name, frozen_norm=False)  # from a random start, some norms begin at zero
    trainable = {key for key, each in model.named_parameters() if each.requires_grad}
    assert any("adapters" in key for key in trainable) == (name == "deepsketchcamo-paper")
    assert trainable - train(model, batch(scene, "sketch")[1], 3) == set()


@pytest.mark.slow
def test_the_full_graph_overfits(small, scene):
    model = small("deepsketchcamo-paper", **{f"losses.{k}.side": 64 for k in ("focal", "boundary")})
    pairs, arguments = batch(scene, "sketch")
    train(model, arguments, 60)
    for (image, mask), prompt in zip(pairs, arguments[2], strict=True):
        found = answer(model, image, prompt) > 127
        assert (found & mask).sum() / (found | mask).sum() > 0.9


@pytest.mark.slow
def test_the_paper_schedule_trains_the_adapters_and_then_the_encoder(cli, tmp_path):
    options = ["model.input_size=32", "model.backbone.size=[32,4,2]", "data.train=synthetic-train"]
    options += [f"model.{part}.pretrained=False" for part in ("backbone", "prompt_encoder")]
    options += ["stages.0.train_cfg.max_epochs=1", "train_cfg.max_iters=2"]
    options += ["train_dataloader.batch_size=4", "train_dataloader.num_workers=0"]
    cli("train", "deepsketchcamo-paper", "--work-dir", tmp_path, "--cfg-options", *options)
    first, last = (codbench.load(folder).model for folder in (tmp_path / "stage-1", tmp_path))
    assert (first.prompt_types, last.prompt_types) == ((), ("sketch",))
    # From a random start the position table is zero until it trains.
    assert not first.backbone.encoder.pos_embed.any() and last.backbone.encoder.pos_embed.any()
    before, after = (model.backbone.adapters.up.bias for model in (first, last))
    assert before.abs().max() > 100 * (after - before).abs().max() > 0


def test_the_first_stage_is_sam_adapter():
    first, second = stages_of(load_config("deepsketchcamo-paper"))
    adapter = load_config("sam-adapter-paper")
    assert first["model"]["backbone"] == adapter["model"]["backbone"]
    assert first["model"]["frozen"] == adapter["model"]["frozen"]
    assert {name for name, loss in first["model"]["losses"].items() if loss} == {"bce", "iou"}
    assert (first["train_cfg"], second["train_cfg"]) == ({"max_epochs": 20}, {"max_iters": 120_000})
    assert not second["model"].get("frozen")


@pytest.mark.parametrize("kind", PROMPT_TYPES)
def test_the_cpu_schedule_starts_as_sam2_tiny(kind, small, sam2, scene):
    model = small("deepsketchcamo-cpu" if kind == "sketch" else f"deepsketchcamo-{kind}-cpu")
    model.backbone, model.head, model.prompt_encoder.hints = (
        sam2.backbone,
        sam2.head,
        sam2.prompt_encoder,
    )
    image, mask = scene()
    prompt = simulate(mask, kind, "rough", np.random.default_rng(0))
    ours, start = (m.logits(m.encode(image), prompt)["prediction"] for m in (model, sam2))
    torch.testing.assert_close(ours, start, atol=1e-5, rtol=0)


def test_background_marks_are_obeyed(sam2, scene):
    image = scene()[0]
    assert answer(sam2, image, Prompt.of(sketch=[LOOP]))[30, 45] > 200
    assert answer(sam2, image, Prompt.of(sketch=[LOOP], background_point=[[45, 30]]))[30, 45] < 30
    stroke = [[[30, 30], [60, 30]]]
    assert (
        answer(sam2, image, Prompt.of(box=[20, 10, 70, 50], background_scribble=stroke))[30, 45]
        < 30
    )


def test_an_empty_prompt_or_a_sketch_off_the_image_gives_an_empty_mask(sam2, scene):
    for prompt in (Prompt(), Prompt.of(sketch=[np.add(LOOP, 500)])):
        assert not answer(sam2, scene()[0], prompt).any()


def test_any_marks_give_a_map(sam2, scene):
    rng, encoded = np.random.default_rng(0), sam2.encode(scene()[0])

    def strokes():
        return [
            rng.uniform(-40, 140, (rng.integers(1, 6), 2)) for _ in range(rng.choice([0, 1, 40]))
        ]

    for _ in range(20):
        marks = {name: strokes() for name in ("sketch", "scribble", "background_scribble")}
        prompt = Prompt.of(point=rng.uniform(-1e5, 1e5, (rng.choice([1, 500]), 2)), **marks)
        assert sam2.logits(encoded, prompt)["prediction"].isfinite().all()
