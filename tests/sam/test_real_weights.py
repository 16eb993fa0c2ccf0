"""With the Hub's weights, which these tests download."""

import cv2
import numpy as np
import pytest
import torch

import codbench
from codbench.prompts import Prompt

pytestmark = pytest.mark.slow
PLAIN = {"model.input_size": 1024, "model.head.sharpness": 1, "model.prompt_encoder.prior": 0}


@pytest.fixture(scope="module", params=["sam2-tiny", "sam-vit-b"])
def at_512(request):
    return codbench.load(request.param, "cpu", options={"model.input_size": 512})


def overlap(prediction, mask):
    return ((prediction > 127) & mask).sum() / ((prediction > 127) | mask).sum()


@pytest.mark.parametrize(
    "name, repository, kind",
    [
        ("sam-vit-b", "facebook/sam-vit-base", "SamModel"),
        ("sam2-tiny", "facebook/sam2.1-hiera-tiny", "Sam2Model"),
    ],
)
@torch.no_grad()
def test_logits_are_those_of_transformers(name, repository, kind, scene):
    import transformers

    model = codbench.load(name, "cpu", "fp32", PLAIN).model
    oracle = getattr(transformers, kind).from_pretrained(repository).eval()
    oracle.mask_decoder.dynamic_multimask_via_stability = False
    encoded = model.encode(scene((1024, 768))[0])
    embeddings = oracle.get_image_embeddings(
        model.backbone.normalise(encoded.state.image).contiguous()
    )
    matrix = model.frame.matrix(encoded.size)
    for marks in (
        dict(point=[[500, 400]]),
        dict(point=[[500, 400], [420, 300]], background_point=[[100, 90]]),
        dict(box=[250, 150, 780, 620]),
    ):
        (placed,) = Prompt.of(**marks).transformed(matrix).objects
        if placed.box is None:
            points = np.concatenate([placed.point, placed.background_point])
            labels = [1] * len(placed.point) + [0] * len(placed.background_point)
            asked = dict(
                input_points=torch.tensor(points[None, None]).float(),
                input_labels=torch.tensor([[labels]]),
            )
        else:
            asked = dict(input_boxes=torch.tensor(placed.box[None, None]).float())
        lone = marks == dict(point=[[500, 400]])
        theirs = oracle(image_embeddings=embeddings, multimask_output=lone, **asked)
        ours = model.logits(encoded, Prompt.of(**marks))["prediction"][0, 0]
        gap = (ours - theirs.pred_masks[0, 0, theirs.iou_scores.argmax()]).abs().max().item()
        print(name, list(marks), gap)
        assert gap < 1e-3


@pytest.mark.parametrize(
    "size, centre, radii",
    [((200, 800), (0.85, 0.96), (0.14, 0.035)), ((800, 200), (0.96, 0.15), (0.035, 0.14))],
)
def test_a_click_in_the_corner_of_a_narrow_image_lands_there(at_512, scene, size, centre, radii):
    image, mask = scene(size, centre, radii)
    image[scene(size, np.subtract(1, centre), radii)[1]] = (40, 60, 220)  # a decoy
    prediction = at_512.predict(image, Prompt.of(point=[np.multiply(centre, size)]))
    assert overlap(prediction, mask) > 0.8


def test_untidy_sketches_give_sensible_masks(at_512, scene):
    image, mask = scene((400, 300), (0.75, 0.5), (0.24, 0.3))
    encoded = at_512.encode(image)

    def arc(start, end, zoom=1.0):
        return cv2.ellipse2Poly((0, 0), (100, 95), start, 0, end - start, 5) * zoom + (300, 150)

    crossing = np.concatenate([arc(0, 170), [[185, 130], [185, 170]], arc(190, 360)])
    sketches = {
        "open": [arc(30, 330)],
        "overshooting": [np.concatenate([arc(0, 360), arc(0, 70, 1.1)])],
        "crossing itself": [crossing],
        "of several strokes": [arc(0, 110), arc(120, 230)[::-1], arc(240, 350)],
        "leaving the image": [arc(0, 360) * (1.2, 1) - (45, 0)],
    }
    for name, strokes in sketches.items():
        assert overlap(at_512.answer(encoded, Prompt.of(sketch=strokes)), mask) > 0.85, name
