"""The arithmetic of the parts, where a parameter count cannot show a fault."""

import math

import numpy as np
import pytest
import torch
from scipy import stats
from torch import nn
from torch.nn import functional as F

from codbench.errors import CodbenchError
from codbench.models import Flow, Level, Segmentor, Shapes
from codbench.models.backbones.adapted_hiera import AdaptedHieraBackbone
from codbench.models.backbones.mit import MiTBackbone
from codbench.models.backbones.timm import TimmBackbone
from codbench.models.backbones.zoom import ZoomBackbone
from codbench.models.blocks import detr
from codbench.models.blocks.neighbour_decoder import NeighbourDecoder
from codbench.models.contracts import Mismatch
from codbench.models.heads.all_mlp import AllMLPHead
from codbench.models.heads.focus import Positioning
from codbench.models.heads.reference import coordinates
from codbench.models.heads.surround import SurroundHead
from codbench.models.heads.uncertainty_transformer import UncertaintyTransformerHead
from codbench.models.necks.search import RerunStages, SearchNeck
from codbench.models.prompt_encoders.pooled import PooledEncoder
from codbench.prompts import ObjectPrompt, Prompt

close = torch.testing.assert_close


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def pyramid(widths, strides=(4, 8, 16, 32), side=64):
    levels = tuple(map(Level, widths, strides))
    features = [torch.randn(2, n.channels, side // n.stride, side // n.stride) for n in levels]
    return Shapes(side, levels), Flow(torch.rand(2, 3, side, side), tuple(features))


def zoom(maps, factor, aligned=False):
    return F.interpolate(maps, scale_factor=factor, mode="bilinear", align_corners=aligned)


def test_suranets_refinement():
    given, flow = pyramid([8] * 4)
    head = SurroundHead(given)
    outputs = head(flow)
    assert outputs.keys() == head.outputs.keys()
    textures, edges = flow.features[::-1], head.edge_decoder(flow.features)[1]
    guide, surround = zoom(outputs["coarse"], 1 / 8), zoom(outputs["surround_3"], 1 / 8)
    for step, name in enumerate(["refined_1", "refined_2", "refined_3", "prediction"]):
        first = second = textures[step]
        if step:
            both = torch.cat([first, head.edge_features[step - 1](edges[step - 1])], 1)
            first, second = head.fuse_object[step - 1](both), head.fuse_surround[step - 1](both)
            surround = outputs[f"surround_{step}"]
            close(outputs[f"fusion_{step}"], second)
        found = head.stages[step](first, 1 - guide.sigmoid())
        close(outputs[name], guide + found - head.surround_stages[step](second, surround.sigmoid()))
        guide = zoom(outputs[name], 2)


def test_without_an_enhancer_the_surround_does_not_touch_the_prediction():
    given, flow = pyramid([8] * 4)
    head = SurroundHead(given, enhancer="none")
    head(flow)["prediction"].sum().backward()
    assert {name.split(".")[0] for name, p in head.named_parameters() if p.grad is not None} == {
        "decoder",
        "stages",
    }


@pytest.mark.parametrize("partial", [False, True])
def test_the_neighbour_and_the_partial_decoder(partial):
    f3, f2, f1 = pyramid([4] * 3)[1].features
    details = [torch.randn(2, 5, 16, 16)] * partial
    decoder = NeighbourDecoder(4, 3, partial, 5 * partial)

    def lift(layer, maps):
        return layer.block(zoom(maps, 2, aligned=True))

    a2 = lift(decoder.lift_features[0], f1) * f2
    carried = zoom(f1, 2, aligned=True) if partial else a2
    a3 = lift(decoder.lift_gated[0], carried) * lift(decoder.lift_features[1], f2) * f3
    b2 = decoder.gather[0](torch.cat([a2, lift(decoder.lift_gathered[0], f1)], 1))
    b3 = decoder.gather[1](torch.cat([a3, lift(decoder.lift_gathered[1], b2), *details], 1))
    close(decoder([f3, f2, f1], *details)[0], decoder.to_map(b3))


def test_sinets_attention():
    neck = SearchNeck(pyramid([4] * 4)[0], width=4)
    masses = np.diff(stats.norm.cdf(np.linspace(-4 - 4.5 / 31, 4 + 4.5 / 31, 32)))
    kernel = np.sqrt(np.outer(masses, masses))
    close(neck.blur[0, 0], torch.tensor(kernel / kernel.sum()).float())
    found = torch.zeros(2, 1, 44, 44)
    found[0, 0, 20, 20] = 0.5
    attention = neck.attention(found)
    assert attention[0, 0, 20, 20].item() == pytest.approx(1, abs=1e-4)
    assert attention[0, 0, 20, 25] > 0.5
    assert not attention[1].any()


def test_rerun_stages_start_as_a_copy_of_the_backbones(tmp_path):
    import timm

    torch.save(timm.create_model("resnet10t").state_dict(), weights := tmp_path / "resnet.pth")
    backbone = TimmBackbone("resnet10t", pretrained=str(weights)).eval()
    neck = RerunStages(Shapes(64, backbone.levels), "resnet10t", str(weights)).eval()
    backbone.load_pretrained()
    neck.load_pretrained()
    features = backbone(images := torch.rand(1, 3, 64, 64))
    close(neck(Flow(images, (*features[:3], None, None))).features, features)


def test_pfnets_positioning():
    block, x = Positioning(16), torch.randn(2, 16, 3, 5)
    flat = x.flatten(2)
    first = x + ((flat @ flat.mT).softmax(2) @ flat).view_as(x)
    query, key, value = (f(first).flatten(2) for f in (block.query, block.key, block.value))
    close(block(x)[0], first + (value @ (query.mT @ key).softmax(2).mT).view_as(x))


def test_zoomnet_reads_three_scales_and_gives_the_middle_ones_size():
    backbone, sides = ZoomBackbone(TimmBackbone("resnet10t"), 96, width=8), []
    backbone.trunk.register_forward_pre_hook(lambda _, inputs: sides.append(inputs[0].shape[-1]))
    features = backbone(torch.rand(2, 3, 96, 96))
    assert sides == [96, 64, 32]
    assert [each.shape[-1] for each in features] == [32, 16, 8, 4, 2]
    assert [96 // level.stride for level in backbone.levels] == [32, 16, 8, 4, 2]


def test_detrs_layer_without_positions_is_torchs():
    theirs = nn.TransformerDecoderLayer(16, 8, 64, batch_first=True, norm_first=True).eval()
    ours = detr.Layer(16, cross=True).eval()
    ours.attentions = nn.ModuleList([theirs.self_attn, theirs.multihead_attn])
    ours.feed_forward[1], ours.feed_forward[4] = theirs.linear1, theirs.linear2
    tokens, memory = torch.randn(2, 7, 16), torch.randn(2, 3, 16)
    close(ours(tokens, 0 * tokens, (memory, 0 * memory)), theirs(tokens, memory))


def test_the_sine_encoding():
    encoding = detr.sine_encoding(torch.empty(1, 16, 3, 5)).view(3, 5, 16)
    expected = [
        (math.cos if index % 2 else math.sin)(2 * math.pi * share / 10000 ** (2 * (index // 2) / 8))
        for share in (2 / 3, 4 / 5)
        for index in range(8)
    ]
    close(encoding[1, 3], torch.tensor(expected))


def test_ugtrs_prototypes_find_the_clusters_and_are_saved():
    head = UncertaintyTransformerHead(pyramid([8])[0], prototypes=2, depth=1)
    head.starts = F.normalize(torch.eye(2, 8) + 0.5, dim=1)
    features = torch.zeros(1, 8, 4, 4)
    features[:, 0, :1], features[:, 1, 1:] = 5, 5
    prototypes, places = head.cluster(features)
    close(prototypes[0], torch.eye(2, 8))
    close(places[0, 0], detr.sine_encoding(features)[:4].mean(0))
    assert "starts" in head.state_dict()


def test_the_all_mlp_head_equals_the_wide_concatenation():
    given, flow = pyramid([4, 6, 8, 10])
    head = AllMLPHead(given, width=12).eval()
    levels = [
        zoom(project(level.movedim(1, 3)).movedim(3, 1), 16 // level.shape[-1])
        for project, level in zip(head.projections, flow.features[::-1], strict=True)
    ]
    fused = head.fuse(torch.cat(levels, 1).movedim(1, 3)).movedim(3, 1)
    close(head(flow)["prediction"], head.to_map(fused))


@pytest.mark.parametrize("adapters", [False, True])
def test_mit_with_silent_adapters_is_the_saved_encoder(tmp_path, adapters):
    from transformers import SegformerConfig, SegformerForImageClassification

    saved = SegformerForImageClassification(SegformerConfig(reshape_last_stage=False)).eval()
    saved.save_pretrained(tmp_path)
    backbone = MiTBackbone("b0", 64, str(tmp_path), adapters).eval()
    backbone.load_pretrained()
    images = torch.rand(1, 3, 64, 64)
    expected = saved.segformer(backbone.normalise(images)).last_hidden_state
    for stage in backbone.prompts or []:
        assert not torch.allclose(backbone(images)[-1].flatten(2).mT, expected, atol=1e-4)
        nn.init.zeros_(stage.adapters.up.weight)
    close(backbone(images)[-1].flatten(2).mT, expected, atol=1e-4, rtol=0)
    with pytest.raises(CodbenchError, match="do not fit"):
        MiTBackbone("b1", 64, str(tmp_path)).load_pretrained()


def test_every_hiera_adapter_learns_and_the_trunk_does_not():
    backbone = AdaptedHieraBackbone("hiera_tiny", 32, pretrained=False)
    backbone(torch.rand(1, 3, 32, 32))[-1].square().sum().backward()
    assert all(each.grad.any() for each in backbone.adapters.parameters())
    assert all(each.grad is None for each in backbone.trunk.parameters())


def test_r2cnets_coordinates():
    expected = [0, -0.5, 1, 0, 0.5, -0.25, 1 / 2, 1 / 4]
    close(coordinates(torch.empty(1, 1, 2, 4))[:, 1, 1], torch.tensor(expected))


def test_the_pooled_reference_is_the_mean_under_the_marks():
    given, flow = pyramid([4, 4, 4])
    box = ObjectPrompt(box=(16, 32, 47, 47))
    outside = ObjectPrompt(box=(200, 200, 300, 300))
    tokens = PooledEncoder(given)([box, outside], flow).tokens
    close(tokens[0, 0], flow.features[-1][0, :, 2, 1:3].mean(1))
    assert not tokens[1].any()


def test_r2cnet_trains_on_a_single_object():
    model = Segmentor(
        "ReferenceHead",
        64,
        TimmBackbone("resnet10t"),
        "PooledEncoder",
        dict(type="ConvNeck", widths=[8, 8, 8]),
        losses={"structure": "StructureLoss"},
    ).train()
    images = torch.randint(256, (1, 3, 64, 64), dtype=torch.uint8)
    prompt = Prompt((ObjectPrompt(box=(8, 8, 40, 40)),))
    assert model(images, {"mask": images[:, :1]}, [prompt])["structure"].isfinite()


RESNET = dict(type="TimmBackbone", name="resnet10t")
VIT = dict(type="TimmBackbone", name="vit_tiny_patch16_224")


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (dict(backbone=dict(type="ZoomBackbone", backbone=VIT)), "takes any input size.*vit_tiny"),
        (dict(backbone=dict(type="ZoomBackbone", backbone=RESNET), input_size=64), "multiple of 3"),
        (dict(backbone=VIT, neck="SearchNeck"), "SearchNeck needs 4 feature levels.*vit_tiny"),
        (dict(backbone=RESNET, neck="RerunStages"), "needs 512 channels at stride 8.*resnet10t"),
        (dict(backbone=RESNET, head="MixingHead"), "MixingHead needs .* one width.*resnet10t"),
        (dict(backbone=RESNET, neck="ConvNeck", head="ReferenceHead"), "needs prompt tokens"),
    ],
)
def test_refusals_at_build_time(parts, message):
    with pytest.raises(Mismatch, match=message):
        Segmentor(**{"head": "ConvHead", "input_size": 96} | parts)
