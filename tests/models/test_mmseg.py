import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file
from torch.nn import functional as F

from codbench.errors import CodbenchError
from codbench.models import PREDICTION, Level, Segmentor, Shapes
from codbench.models.contracts import Mismatch
from codbench.registry import BACKBONES, HEADS, LOSSES, NECKS

pytest.importorskip("mmseg")

RESNET = dict(type="mmseg.ResNet", depth=18, base_channels=8, stem_channels=8)
UNET = dict(type="mmseg.UNet", base_channels=4)
VIT = dict(type="mmseg.VisionTransformer", embed_dims=16, num_layers=4, num_heads=2)
PYRAMID = Shapes(64, tuple(Level(2 * stride, stride) for stride in (4, 8, 16, 32)))


def shapes_of(levels):
    return [(level.channels, level.stride) for level in levels]


@pytest.mark.parametrize(
    ("config", "size", "levels"),
    [
        (RESNET, 64, [(8, 4), (16, 8), (32, 16), (64, 32)]),
        (RESNET, 100, [(8, 4), (16, 8), (32, 16), (64, 32)]),
        (UNET, 32, [(4, 1), (8, 2), (16, 4), (32, 8), (64, 16)]),
        (VIT | dict(patch_size=14), 224, [(16, 14)]),
    ],
)
def test_a_backbone_declares_its_levels_from_fine_to_coarse(config, size, levels):
    backbone = BACKBONES.build(config, input_size=size)
    assert shapes_of(backbone.levels) == levels
    assert [each.shape[1] for each in backbone(torch.rand(2, 3, size, size))] == [
        channels for channels, _ in levels
    ]


@pytest.mark.filterwarnings("ignore:Default ``avg_non_ignore``")
@pytest.mark.parametrize(
    ("backbone", "neck", "head"),
    [
        (
            RESNET,
            dict(type="FPN", out_channels=8),
            dict(
                type="FPNHead",
                feature_strides=[4, 8, 16, 32],
                in_channels=[8] * 4,
                in_index=[0, 1, 2, 3],
            ),
        ),
        (UNET, None, dict(type="FCNHead", in_channels=4, in_index=4)),
        (UNET, None, dict(type="FCNHead", in_channels=16, in_index=2)),
    ],
)
def test_a_bridged_model_computes_what_mmseg_does(backbone, neck, head):
    from mmengine.registry import DefaultScope
    from mmseg.registry import MODELS

    def scoped(config):
        return config and config | dict(type=f"mmseg.{config['type']}")

    head = head | dict(channels=8)
    ours = Segmentor(scoped(head), 64, backbone, neck=scoped(neck)).eval()
    with DefaultScope.overwrite_default_scope("mmseg"):
        theirs = torch.nn.Sequential(
            MODELS.build(backbone),
            *([MODELS.build(neck | dict(in_channels=[8, 16, 32, 64], num_outs=4))] if neck else []),
            MODELS.build(head | dict(num_classes=1, threshold=0.5)),
        ).eval()
    for own, other in zip([ours.backbone, *ours.necks, ours.head], theirs, strict=True):
        other.load_state_dict(own.net.state_dict())
    images = torch.randint(0, 256, (2, 3, 64, 64), dtype=torch.uint8)
    torch.testing.assert_close(
        ours.decode(ours.embed(images))[PREDICTION], theirs(ours.backbone.normalise(images / 255))
    )


@pytest.mark.parametrize(
    "head",
    [
        *(dict(type=name) for name in ["APCHead", "ASPPHead", "DMHead", "DNLHead", "EncHead"]),
        *(dict(type=name) for name in ["FCNHead", "GCHead", "NLHead", "PSPHead", "SegformerHead"]),
        dict(type="ANNHead", in_index=[2, 3], project_channels=8),
        dict(type="DAHead", pam_channels=4),
        dict(type="DepthwiseSeparableASPPHead", c1_channels=4),
        dict(type="FCNHead", input_transform="resize_concat"),
        dict(type="LightHamHead", ham_channels=16, in_index=(1, 2, 3)),
    ],
    ids=lambda head: head["type"],
)
def test_heads_train_with_no_channel_count_in_the_config(head):
    head = head | dict(type=f"mmseg.{head['type']}", channels=16)
    model = Segmentor(head, 64, RESNET, losses=dict(bce="BCELoss"))
    images = torch.randint(0, 256, (2, 3, 64, 64), dtype=torch.uint8)
    model(images, dict(mask=images[:, :1]))["bce"].backward()
    assert model.head.net.conv_seg.weight.grad.any()


@pytest.mark.parametrize("name", ["DDRNet", "PIDNet"])
def test_a_backbone_that_gives_no_list_of_levels_is_refused(name):
    with pytest.raises(Mismatch, match="not a list of feature maps"):
        BACKBONES.build(dict(type=f"mmseg.{name}", channels=4), input_size=64)


def test_a_config_builds_the_same_after_json_has_made_lists_of_its_tuples():
    config = dict(type="mmseg.JPU", mid_channels=4, dilations=(1, 2), start_level=1)
    stored = json.loads(json.dumps(config))
    assert repr(NECKS.build(stored, given=PYRAMID)) == repr(NECKS.build(config, given=PYRAMID))


def test_building_is_silent_and_runs_mmseg_s_initialisation(capfd, recwarn):
    BACKBONES.build(dict(type="mmseg.SwinTransformer", embed_dims=6), input_size=32)
    head = HEADS.build(dict(type="mmseg.FCNHead", channels=512, num_convs=1), given=PYRAMID)
    assert head.net.conv_seg.weight.std().item() == pytest.approx(0.01, rel=0.2)
    assert capfd.readouterr() == ("", "") and not recwarn


def dice(logits, mask):
    probabilities = logits.sigmoid()
    overlap = 2 * (probabilities * mask).sum((1, 2, 3))
    return (1 - overlap / (probabilities + mask).sum((1, 2, 3))).mean()


@pytest.mark.parametrize(
    ("config", "reference"),
    [
        (dict(type="mmseg.CrossEntropyLoss"), F.binary_cross_entropy_with_logits),
        (dict(type="mmseg.CrossEntropyLoss", use_sigmoid=True), F.binary_cross_entropy_with_logits),
        (dict(type="mmseg.DiceLoss", naive_dice=True, eps=0.0), dice),
        (dict(type="mmseg.FocalLoss", gamma=0.0, weight=2), F.binary_cross_entropy_with_logits),
    ],
)
def test_255_is_the_object_and_never_ignored(config, reference):
    torch.manual_seed(0)
    model = Segmentor("ConvHead", 32, RESNET, losses=dict(bridged=config)).eval()
    images = torch.randint(0, 256, (2, 3, 32, 32), dtype=torch.uint8)
    mask = (images[:, :1] > 180).to(torch.uint8) * 255
    logits = F.interpolate(model.decode(model.embed(images))[PREDICTION], 32, mode="bilinear")
    loss = model(images, dict(mask=mask))["bridged"]
    torch.testing.assert_close(loss, reference(logits, mask / 255))


@pytest.mark.parametrize(
    "config",
    [
        *(dict(type=name) for name in ["BoundaryLoss", "HuasdorffDisstanceLoss", "LovaszLoss"]),
        *(dict(type=name) for name in ["OhemCrossEntropy", "TverskyLoss"]),
        dict(type="DiceLoss", use_sigmoid=False),
        dict(type="LovaszLoss", loss_type="binary", per_image=True),
    ],
    ids=str,
)
def test_each_loss_prefers_the_object_to_its_opposite(config):
    loss = LOSSES.build(config | dict(type=f"mmseg.{config['type']}"))
    mask = torch.zeros(2, 1, 16, 16)
    mask[..., 4:9, 3:12] = 1
    logits = 4 * mask - 2 + torch.rand(mask.shape, generator=torch.Generator().manual_seed(0))
    assert loss.compare(logits, mask, 0) < loss.compare(-logits, mask, 0) / 2


@pytest.mark.parametrize(
    ("registry", "config", "message"),
    [
        (HEADS, dict(type="mmseg.UperHead"), "Did you mean UPerHead"),
        (HEADS, dict(type="mmseg.ResNet"), "no head named ResNet"),
        (HEADS, dict(type="mmseg.FCNHead", chanels=8), "Did you mean channels"),
        (HEADS, dict(type="mmseg.FCNHead", in_channels=2048), "in_channels=64. from the model"),
        (HEADS, dict(type="mmseg.FCNHead", num_classes=19), "Leave it out"),
        (HEADS, dict(type="mmseg.FCNHead", loss_decode={}), "the model's `losses`"),
        (HEADS, dict(type="mmseg.OCRHead"), "another head's prediction"),
        (LOSSES, dict(type="mmseg.DiceLoss", ignore_index=0), "object or background"),
        (LOSSES, dict(type="mmseg.DiceLoss", reduction="none"), "no single value"),
        (BACKBONES, RESNET | dict(depth=19), "invalid depth 19"),
        (BACKBONES, UNET, "input_size of 50"),
    ],
)
def test_a_mistake_gets_one_clear_message(registry, config, message):
    with pytest.raises(CodbenchError, match=message):
        registry.build(config, given=PYRAMID, input_size=50)


@pytest.mark.parametrize(
    "parts",
    [
        dict(neck="mmseg.Feature2Pyramid", head="ConvHead"),
        dict(head=dict(type="mmseg.FCNHead", in_index=4)),
    ],
)
def test_a_pairing_that_cannot_work_names_both_parts(parts):
    with pytest.raises(Mismatch, match=r"mmseg\.F\w+ needs .* but mmseg\.ResNet gives"):
        Segmentor(input_size=64, backbone=RESNET, **parts)


class Trap:
    """Unpickling it makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def plugin(**config):
    return RESNET | dict(depth=50, plugins=[dict(cfg=config, position="after_conv1")])


def hostile_configs(file):
    load = dict(type="Pretrained", checkpoint=file)
    for name in ("trap", "trap.run", "mmseg.trap"):
        yield BACKBONES, dict(type=f"mmseg.{name}")
        yield BACKBONES, RESNET | dict(norm_cfg=dict(type=name))
        yield BACKBONES, plugin(type=name)
        yield BACKBONES, plugin(type="ConvModule", out_channels=8, kernel_size=1, padding_mode=name)
    yield BACKBONES, UNET | dict(act_cfg=dict(type="ReLU", _scope_="trap"))
    yield BACKBONES, RESNET | dict(init_cfg=load)
    yield BACKBONES, dict(type="mmseg.SwinTransformer", init_cfg=dict(checkpoint=file))
    for inner in (
        dict(type="ResNet", depth=18, pretrained=file),
        dict(type="ResNet", depth=18, init_cfg=[load]),
        dict(type="TIMMBackbone", model_name="resnet18", checkpoint_path=file),
        dict(type="VPD", class_embed_path=file),
    ):
        yield BACKBONES, dict(type="mmseg.BiSeNetV1", backbone_cfg=inner)
    yield LOSSES, dict(type="mmseg.CrossEntropyLoss", class_weight=file)
    # The width becomes the loss's second argument, `class_weight`.
    as_layer = dict(type="HuasdorffDisstanceLoss")
    yield NECKS, dict(type="mmseg.FPN", out_channels=file, conv_cfg=as_layer)


def test_a_stranger_s_config_imports_and_unpickles_nothing(tmp_path, monkeypatch):
    sprung = tmp_path / "sprung"
    (tmp_path / "trap.py").write_text(f"open({str(sprung)!r}, 'w').close()")
    (tmp_path / "trap.pkl").write_bytes(pickle.dumps(Trap(sprung)))
    monkeypatch.syspath_prepend(tmp_path)
    for registry, config in hostile_configs(str(tmp_path / "trap.pkl")):
        with pytest.raises(CodbenchError, match=r"no \w+ named|cannot be used|cannot take|a file"):
            registry.build(config, given=PYRAMID, input_size=64)
        assert not sprung.exists(), config

    torch.save(dict(weight=Trap(sprung)), tmp_path / "trap.pth")
    backbone = BACKBONES.build(RESNET | dict(pretrained=str(tmp_path / "trap.pth")))
    with pytest.raises(CodbenchError, match="cannot be opened safely"):
        backbone.load_pretrained()
    assert not sprung.exists()


def test_pretrained_weights_load_exactly_or_not_at_all(tmp_path):
    source = BACKBONES.build(RESNET, input_size=32).net.state_dict()
    file = tmp_path / "weights.safetensors"
    whole = {f"backbone.{key}": each for key, each in source.items()}
    save_file(whole | {"decode_head.bias": torch.zeros(1)}, file)
    backbone = BACKBONES.build(RESNET | dict(pretrained=str(file)), input_size=32)
    backbone.load_pretrained()
    torch.testing.assert_close(backbone.net.state_dict(), source)

    deeper = BACKBONES.build(RESNET | dict(depth=34, pretrained=str(file)), input_size=32)
    with pytest.raises(CodbenchError, match="missing"):
        deeper.load_pretrained()
    with pytest.raises(CodbenchError, match="a file on this machine"):
        BACKBONES.build(RESNET | dict(pretrained="open-mmlab://resnet18_v1c"))


def test_without_the_extra_only_its_parts_are_missing():
    script = """
import sys
sys.modules["mmseg"] = None
from codbench.registry import BACKBONES, LOSSES
LOSSES.build("BCELoss")
BACKBONES.build("mmseg.UNet")
"""
    error = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert 'need the mmseg extra: pip install "codbench[mmseg]"' in error.splitlines()[-1]
