import pytest
import torch
from mmengine.evaluator import Evaluator
from mmengine.structures import BaseDataElement, PixelData

import codbench.engine.metric  # noqa: F401 - registers it
from codbench.errors import CodbenchError


def evaluate(samples, size):
    evaluator = Evaluator(dict(type="CODMetric"))
    evaluator.process(samples[:2])
    evaluator.process(samples[2:])
    return evaluator.evaluate(size)


def mmseg_sample(mask, **outputs):
    fields = {"gt_sem_seg": torch.tensor(mask).long()[None], **outputs}
    return BaseDataElement(**{key: PixelData(data=data) for key, data in fields.items()})


def two_logits(pred, mask):
    logit = torch.tensor(pred / 255).logit(1e-6)
    return mmseg_sample(mask, seg_logits=torch.stack([0 * logit, logit]))


@pytest.mark.parametrize(
    "wrap",
    [
        lambda pred, mask: dict(name="a", prediction=pred, mask=mask),
        lambda pred, mask: mmseg_sample(mask, seg_logits=torch.tensor(pred / 255)[None]),
        two_logits,
    ],
)
def test_scores_are_those_of_pysodmetrics_without_the_samplers_padding(sample, reference, wrap):
    pairs = [sample(seed) for seed in range(4)]
    scores = evaluate([wrap(*pair) for pair in [*pairs, pairs[0]]], size=4)
    assert scores == pytest.approx(reference(pairs)[0], abs=1e-9)


def test_hard_labels(sample):
    _, mask = sample(0)
    assert evaluate([mmseg_sample(mask, pred_sem_seg=torch.tensor(mask)[None] * 1)], 1)["iou"] == 1


def test_an_unknown_sample_is_explained():
    with pytest.raises(CodbenchError, match="The sample has boxes"):
        evaluate([dict(boxes=[])], 1)
