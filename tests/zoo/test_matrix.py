"""Each backbone x prompt encoder x neck x head runs, or is refused for a reason listed here."""

from itertools import product

import pytest
import torch

from codbench.models import PREDICTION, Segmentor, Shapes
from codbench.models.contracts import Mismatch
from codbench.registry import BACKBONES, HEADS, PROMPT_ENCODERS
from codbench.testing import check_model
from codbench.testing.declarations import watching
from codbench.testing.hosts import CNN, VIT
from codbench.testing.scenes import training_batch

SIZE = 64
TEXTURE = dict(type="TextureNeck", levels=3, width=8)
# One of each sort of shape that a backbone, a prompt encoder or a neck can give.
BACKBONE_CHOICES = {
    "cnn": CNN | dict(out_indices=[1, 2, 3, 4]),
    "vit": VIT,
    "sam": dict(type="SamBackbone", size=[32, 4, 2]),
    "sam2": "Sam2Backbone",
    "mmseg": dict(type="mmseg.ResNet", depth=18, base_channels=8, stem_channels=8),
}
ENCODER_CHOICES = {
    "none": None,
    "sketch": dict(type="SketchEncoder", width=32, shrink=4),
    "pooled": "PooledEncoder",
    "sam": "SamPromptEncoder",
}
NECK_CHOICES = {
    "none": [],
    "texture": [TEXTURE],
    "add+texture": ["AddPrompt", TEXTURE],
    "fusion": [dict(type="SketchFusion", heads=2, head_width=8)],
    "fpn": [dict(type="mmseg.FPN", out_channels=8)],
}
HEAD_CHOICES = {
    **{
        name: name
        for name, head in HEADS.parts().items()
        if head.__module__.startswith("codbench.")
    },
    "AllMLPHead": dict(type="AllMLPHead", width=8),
    "ConvHead": dict(type="ConvHead", width=8),
    "MixingHead": dict(type="MixingHead", inner=4),
    "PrototypeHead": dict(type="PrototypeHead", width=8, detail_widths=[4, 4]),
    "UNetHead": dict(type="UNetHead", width=8),
    "mmseg.UPerHead": dict(type="mmseg.UPerHead", channels=8),
}

ANY = ""
ONE_WIDTH = "GroupReversalHead PartialDecoderHead ReferenceHead SurroundHead"
# Backbones, prompt encoders, necks, heads, and the reason that the refusal gives.
# The first row that fits applies.
REFUSALS = [
    (ANY, "none pooled", "add+texture fusion", ANY, "needs a dense prompt map"),
    ("sam", ANY, "texture add+texture", ANY, "needs 3 feature levels"),
    ("sam", ANY, ANY, f"{ONE_WIDTH} FocusHead", "or more levels"),
    ("sam", ANY, ANY, "PrototypeHead", "needs 3 feature levels"),
    ("sam", ANY, ANY, "UNetHead", "needs 2 feature levels"),
    ("cnn sam2 mmseg", ANY, "none fusion", f"{ONE_WIDTH} MixingHead", "levels of one width"),
    (ANY, "pooled", "none texture fpn", "PrototypeHead", "would ignore the prompt"),
    (ANY, "none", ANY, "ReferenceHead", "needs prompt tokens"),
    (
        ANY,
        "sketch pooled sam",
        "none texture fpn",
        "not PrototypeHead ReferenceHead SamHead",
        "would ignore the prompt",
    ),
]


def listed_reason(*choices):
    for *sets, reason in REFUSALS:
        fits = (
            names == ANY or (choice in names.split()) != names.startswith("not ")
            for names, choice in zip(sets, choices, strict=True)
        )
        if all(fits):
            return reason
    return None


@pytest.fixture(scope="module", params=BACKBONE_CHOICES)
def built_backbone(request):
    """Its name, the part, and a batch with its features, which every combination shares."""
    pytest.importorskip("mmseg")
    backbone = BACKBONES.build(BACKBONE_CHOICES[request.param], input_size=SIZE)
    model = Segmentor("ConvHead", SIZE, backbone).eval()
    model.prompt_types = ("sketch",)
    batch = training_batch(model, seeds=[1])
    with torch.no_grad(), watching(model):
        return request.param, backbone, model.embed(batch["images"]), batch["prompts"][0].objects


@pytest.mark.parametrize("encoder_name", ENCODER_CHOICES)
def test_each_combination_runs_or_is_refused_as_listed(built_backbone, encoder_name):
    backbone_name, backbone, flow, objects = built_backbone
    given = Shapes(SIZE).changed_by(backbone, levels=backbone.levels)
    encoder = PROMPT_ENCODERS.build(ENCODER_CHOICES[encoder_name], given=given)
    surprises = []
    for neck, head in product(NECK_CHOICES, HEAD_CHOICES):
        reason = listed_reason(backbone_name, encoder_name, neck, head)
        try:
            model = Segmentor(HEAD_CHOICES[head], SIZE, backbone, encoder, NECK_CHOICES[neck])
        except Mismatch as refusal:
            if not (reason and reason in str(refusal)):
                surprises.append(f"{neck} x {head} is refused: {refusal}")
            continue
        if reason:
            surprises.append(f"{neck} x {head} builds, but is listed: {reason}")
        with torch.no_grad(), watching(model.eval()):
            prediction = model.decode(flow, [objects] if encoder else None)[PREDICTION]
        assert prediction.shape[:2] == (1, 1)
    assert not surprises, "\n".join(surprises)


@pytest.mark.parametrize(
    "combination",
    [
        pytest.param(("cnn", "sketch", "add+texture", "SurroundHead"), id="SurANet with a sketch"),
        pytest.param(("vit", "none", "texture", "GroupReversalHead"), id="SINetV2 on a ViT"),
        pytest.param(("mmseg", "sam", "fpn", "SamHead"), id="SAM's decoder on mmseg's parts"),
    ],
)
def test_these_are_among_those_that_run_and_they_train_too(combination):
    pytest.importorskip("mmseg")
    assert listed_reason(*combination) is None
    backbone, encoder, neck, head = combination
    parts = BACKBONE_CHOICES[backbone], ENCODER_CHOICES[encoder], NECK_CHOICES[neck]
    check_model(Segmentor(HEAD_CHOICES[head], SIZE, *parts, losses=dict(bce="BCELoss")))
