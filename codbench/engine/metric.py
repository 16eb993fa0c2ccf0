"""The scorer as an MMEngine metric, for our validation and for any OpenMMLab project."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from mmengine.evaluator import BaseMetric
from mmengine.registry import METRICS

from codbench.errors import CodbenchError, some
from codbench.metrics.scorer import score
from codbench.metrics.tally import scores_of_set

Result = tuple[dict[str, float], dict[str, np.ndarray]]  # a sample's scores, and its E and F sweeps


@METRICS.register_module()
class CODMetric(BaseMetric):
    """The nine scores, IoU and Dice. It keeps each sample's scores, and no map.

    A sample is a dict with `prediction` and `mask`, or what an MMSegmentation model gives:
    `gt_sem_seg`, with `seg_logits` or else `pred_sem_seg`.
    """

    default_prefix = ""

    def process(self, data_batch: Any, data_samples: Sequence[Mapping[str, Any]]) -> None:
        for sample in data_samples:
            try:
                scores = score(*_map_and_mask(sample))
            except CodbenchError as error:
                name = sample.get("name") or sample.get("img_path") or "A sample"
                raise CodbenchError(f"{name}: {error}") from error
            self.results.append((scores.scores, {key: scores.sweeps[key] for key in ("e", "f")}))

    def compute_metrics(self, results: list[Result]) -> dict[str, float]:
        if not results:
            raise CodbenchError("No prediction was scored.")
        scores, sweeps = zip(*results, strict=True)
        return scores_of_set(
            {key: [each[key] for each in scores] for key in scores[0]},
            {key: np.mean([each[key] for each in sweeps], axis=0) for key in sweeps[0]},
        )


def _map_and_mask(sample: Mapping[str, Any]) -> tuple[Any, Any]:
    if "prediction" in sample and "mask" in sample:
        return sample["prediction"], sample["mask"]
    if "gt_sem_seg" in sample and "seg_logits" in sample:
        return _probability(sample["seg_logits"]["data"]), sample["gt_sem_seg"]["data"]
    if "gt_sem_seg" in sample and "pred_sem_seg" in sample:
        return sample["pred_sem_seg"]["data"] > 0, sample["gt_sem_seg"]["data"]
    raise CodbenchError(
        "CODMetric needs prediction and mask, or gt_sem_seg with seg_logits or pred_sem_seg. "
        f"The sample has {some(sample)}."
    )


def _probability(logits: Any) -> Any:
    """(C, H, W) to the (H, W) probability of any class but the first."""
    if len(logits) == 1:  # MMSegmentation has already applied the sigmoid
        return logits[0]
    return 1 - logits.float().softmax(0)[0]
