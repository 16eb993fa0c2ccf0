"""SAM's parts against segment-anything and transformers, with random weights."""

from functools import partial

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from segment_anything import modeling

from codbench.engine.building import build_model
from codbench.engine.config import load_config
from codbench.errors import CodbenchError
from codbench.models.blocks import sam_attention
from codbench.models.blocks.sam_attention import LeanAttention
from codbench.prompts import ObjectPrompt, Prompt

CLICK, BOX = [[40.0, 20.0]], [10.0, 12.0, 50.0, 44.0]


def shuffled(module):
    torch.manual_seed(0)
    for name, parameter in module.named_parameters():
        if parameter.ndim == 1 or "pos" in name or "no_memory" in name:
            parameter.data += 0.1 * torch.randn_like(parameter)
    return module.eval()


def count(module):
    return sum(parameter.numel() for parameter in module.parameters())


@pytest.mark.parametrize("window, budget", [(0, 2**21), (0, 100), (4, 2**21), (3, 200)])
def test_lean_attention_is_stock_attention(window, budget, monkeypatch):
    monkeypatch.setitem(sam_attention.SCORES_AT_ONCE, "cpu", budget)
    stock = modeling.image_encoder.Block(
        16, 2, use_rel_pos=True, window_size=window, input_size=(9, 9)
    )
    shuffled(stock)
    tokens = torch.randn(2, 6, 6, 16, requires_grad=True)

    def run():
        result = stock(tokens)
        return result, torch.autograd.grad(result.square().sum(), [tokens, *stock.parameters()])

    expected = run()
    stock.attn, stock.window_size = LeanAttention(stock.attn, window), 0
    result = run()
    torch.testing.assert_close(result[0], expected[0])
    for ours, theirs in zip(
        *(sorted(r[1], key=lambda g: g.norm()) for r in (result, expected)), strict=True
    ):
        torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=1e-4)


@pytest.fixture(scope="module")
def metas_file(tmp_path_factory):
    encoder = modeling.ImageEncoderViT(
        embed_dim=32,
        depth=2,
        num_heads=2,
        norm_layer=partial(torch.nn.LayerNorm, eps=1e-6),
        use_rel_pos=True,
        window_size=14,
        global_attn_indexes=[0, 1],
    )
    transformer = modeling.TwoWayTransformer(2, 256, 8, 2048)
    decoder = modeling.MaskDecoder(transformer_dim=256, transformer=transformer)
    sam = shuffled(
        modeling.Sam(encoder, modeling.PromptEncoder(256, (64, 64), (1024, 1024), 16), decoder)
    )
    path = tmp_path_factory.mktemp("meta") / "sam.pth"
    torch.save(sam.state_dict(), path)
    return sam, path


def from_file(name, path, **options):
    options = {f"model.{key}": value for key, value in options.items()}
    config = load_config(name, {"model.backbone.pretrained": str(path)} | options)
    return build_model(config, pretrained=True).eval()


@torch.no_grad()
def test_metas_file_gives_stock_logits_and_pads_as_stock_does(metas_file, scene):
    sam, path = metas_file
    model = from_file("sam-vit-b", path, **{"backbone.size": (32, 2, 2)})
    image = scene((256, 1024))[0]
    pixels = torch.from_numpy(image).permute(2, 0, 1)[None].float()
    encoded = model.encode(image)
    square = model.backbone.normalise(encoded.state.image)
    # Our padding is the mean colour in whole numbers, and so not exactly zero.
    torch.testing.assert_close(square, sam.preprocess(pixels), atol=0.01, rtol=0)
    embedding = sam.image_encoder(square)
    click = torch.tensor([CLICK]), torch.ones(1, 1)
    for marks, points, box in [
        (dict(point=CLICK), click, None),
        (dict(box=BOX), None, torch.tensor([BOX])),
        (dict(point=CLICK, box=BOX), click, torch.tensor([BOX])),
    ]:
        masks, ratings = sam.mask_decoder(
            embedding,
            sam.prompt_encoder.get_dense_pe(),
            *sam.prompt_encoder(points, box, None),
            box is None,
        )
        ours = model.logits(encoded, Prompt.of(**marks))["prediction"]
        torch.testing.assert_close(ours[0, 0], masks[0, ratings.argmax()], atol=1e-4, rtol=0)


def test_weights_of_another_variant_are_refused(metas_file):
    with pytest.raises(CodbenchError, match="do not fit"):
        from_file("sam-vit-b", metas_file[1], **{"backbone.size": (32, 4, 2)})
    with pytest.raises(CodbenchError, match="vit_b"):
        from_file("sam-vit-b", metas_file[1], **{"backbone.variant": "vit-b"})


@pytest.mark.slow
@torch.no_grad()
def test_sam2_in_the_hubs_format_gives_transformers_logits(tmp_path, scene):
    from transformers import Sam2Config, Sam2Model

    config = Sam2Config(
        vision_config=dict(backbone_feature_sizes=[[16, 16], [8, 8], [4, 4]]),
        prompt_encoder_config=dict(image_size=64),
        mask_decoder_config=dict(dynamic_multimask_via_stability=False),
    )
    oracle = shuffled(Sam2Model(config))
    oracle.prompt_encoder.shared_embedding = oracle.shared_image_embedding
    save_file(
        {k: v.clone() for k, v in oracle.state_dict().items()}, tmp_path / "model.safetensors"
    )
    model = from_file(
        "sam2-tiny",
        tmp_path / "model.safetensors",
        input_size=64,
        **{"head.sharpness": 1, "prompt_encoder.prior": 0},
    )
    encoded = model.encode(scene((64, 64))[0])
    pixels = model.backbone.normalise(encoded.state.image)
    expected = oracle(pixels, input_boxes=torch.tensor([[BOX]]), multimask_output=False).pred_masks
    ours = model.logits(encoded, Prompt.of(box=BOX))["prediction"]
    torch.testing.assert_close(ours, expected[0], atol=1e-3 * expected.abs().max().item(), rtol=0)


@pytest.mark.parametrize(
    "variant, encoder, adapters",
    [
        ("vit_b", 89_670_912, 63_312),
        ("vit_l", 308_278_272, 116_544),
        ("vit_h", 637_026_048, 186_960),
    ],
)
def test_parameter_counts_are_the_authors(variant, encoder, adapters):
    from codbench.models.backbones.sam import SamBackbone

    with torch.device("meta"):
        backbone = SamBackbone(variant, adapters=True)
    assert (count(backbone.encoder), count(backbone)) == (encoder, encoder + adapters)


def test_uniref_has_the_authors_sizes(small):
    model = small("uniref-paper")
    assert count(model.necks) == 2_301_952
    assert count(model.head.decoder) == 4_058_340
    biases_before_batch_norm = 2240
    assert count(model.prompt_encoder) == 6_926_771 - biases_before_batch_norm


def test_an_input_off_the_patch_grid_is_refused(small):
    with pytest.raises(CodbenchError, match="multiple of 16, such as 96"):
        small("sam-vit-b", 100)


@torch.no_grad()
def test_a_mask_does_not_depend_on_the_other_rows(small, scene):
    model = small("sam-vit-b", **{"prompt_encoder.prior": 35})
    objects = [
        ObjectPrompt(scribble=[[[5, 5], [40, 40]]], background_point=[[60, 3]]),
        ObjectPrompt(point=CLICK),
        ObjectPrompt(sketch=[[[9, 9], [50, 9], [30, 50], [9, 10]]]),
        ObjectPrompt(box=BOX),
    ]
    images = torch.from_numpy(np.stack([scene((64, 64), seed=n)[0] for n in range(4)])).permute(
        0, 3, 1, 2
    )
    together = model.decode(model.embed(images), [[each] for each in objects])["prediction"]
    for image, marks, row in zip(images, objects, together, strict=True):
        alone = model.decode(model.embed(image[None]), [[marks]])["prediction"]
        torch.testing.assert_close(alone[0], row, atol=1e-4, rtol=0)
