import numpy as np
import pytest

from codbench.engine.building import build_model
from codbench.engine.config import load_config, parse_options
from codbench.errors import CodbenchError


def user_config(folder, text, base="codbench::sinetv2/sinetv2_cpu.py"):
    (folder / "mine.py").write_text(f"_base_ = {base!r}\n{text}\n")
    return folder / "mine.py"


@pytest.mark.parametrize("name", ["resnet18", "resnet50", "convnext_tiny"])
def test_one_line_swaps_the_backbone(tmp_path, name):
    config = load_config(user_config(tmp_path, f"model = dict(backbone=dict(name={name!r}))"))
    model = build_model(config | {"model": config["model"] | {"input_size": 64}}).eval()
    assert name in model.backbone.label
    encoded = model.encode(np.zeros((30, 50, 3), np.uint8))
    assert model.answer(encoded, None, (50, 30)).shape == (30, 50)


def test_a_changed_model_does_not_keep_its_base_name(tmp_path):
    assert load_config(user_config(tmp_path, "", "codbench::sinetv2-cpu"))["name"] == "mine"
    assert load_config(user_config(tmp_path, "name = 'Ours'"))["name"] == "Ours"
    assert (
        load_config("sinetv2-paper", {"model.input_size": 64})["name"] == "SINetV2 [input_size=64]"
    )
    assert load_config("sinetv2_paper", {"randomness.seed": 3})["name"] == "SINetV2"


def test_a_changed_type_drops_the_old_keys(tmp_path):
    config = load_config(user_config(tmp_path, "model = dict(neck=dict(type='AddPrompt'))"))
    assert config["model"]["neck"] == {"type": "AddPrompt"}
    config = load_config("sinetv2-cpu", {"optim_wrapper.optimizer.type": "SGD"})
    assert config["optim_wrapper"]["optimizer"] == {"type": "SGD"}


def test_the_prompt_type_changes_without_losing_the_encoders_keys():
    sketch = {"type": "SketchEncoder", "width": 8}
    options = {"model.prompt_encoder": sketch, "model.prompt_encoder.type": "BoxEncoder"}
    assert load_config("sinetv2-cpu", options)["model"]["prompt_encoder"]["width"] == 8


def test_options_reach_list_items_and_switch_the_length():
    words = [
        "train_pipeline.1.smallest=0.5",
        "train_cfg.max_iters=9",
        "data.test=CAMO,NC4K",
        "name=a, b",
    ]
    config = load_config("sinetv2-cpu", parse_options(words))
    assert config["train_pipeline"][1] == {"type": "RandomCrop", "smallest": 0.5}
    assert config["train_cfg"] == {"max_iters": 9}
    assert (config["data"]["test"], config["name"]) == (["CAMO", "NC4K"], "a, b")


def test_a_file_as_notepad_saves_it(tmp_path):
    path = user_config(
        tmp_path, "name = 'Füchse'\ninput_size = 64\nmodel = dict(input_size=input_size)"
    )
    clean = load_config(path)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert load_config(path) == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model = dict(head=dict(type='GroupReversalHed'))", "Did you mean GroupReversalHead"),
        ("model = dict(neck=dict(widht=8))", "TextureNeck takes no `widht`. Did you mean width"),
        ("model = dict(inputsize=8)", "Did you mean input_size"),
        (
            "model = dict(backbone=dict(name='resnet81'))",
            "timm has no model resnet81. Did you mean",
        ),
        ("model = dict(head=dict(type='builtins.dict'))", "no head named builtins.dict"),
        ("max_epochs = 50", "no effect there. Write train_cfg"),
        ("backbone = dict(name='resnet50')", "no effect there. Write model"),
        ("trian_cfg = dict(max_epochs=1)", "Did you mean train_cfg"),
        ("train_cfg = dict(max_epoch=1)", "Did you mean max_epochs"),
        ("train_dataloader = dict(batch_size=0)", "whole number from 1"),
        ("model = dict(frozen=['backbon'])", "Did you mean backbone"),
        ("model = dict(", "mine.py: .* never closed in line 2"),
        ("model = dict(neck=None)", "GroupReversalHead needs .* but TimmBackbone.resnet18"),
        ("model = dict(neck=dict(levels=9))", "TextureNeck needs 9 feature levels, but Timm"),
        (
            "model = dict(losses=dict(structure=dict(outputs=['edge'])))",
            "StructureLoss .* GroupReversalHead",
        ),
        ("model = dict(prompt_encoder=dict(type='BoxEncoder'))", "would ignore the prompt"),
        (
            "model = dict(backbone=dict(name='vit_small_patch14_dinov2'))",
            "multiple of 14, such as 294",
        ),
    ],
)
def test_mistakes_get_one_sentence(tmp_path, text, message):
    with pytest.raises(CodbenchError, match=message):
        build_model(load_config(user_config(tmp_path, text)))
