"""Predicting and scoring a split. Each image is scored once, whatever the number of ranks."""

import statistics
import time
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from mmengine import dist

from codbench.data.dataset import ValidationSet
from codbench.data.splits import image_digests
from codbench.engine.config_keys import needs_training, section
from codbench.engine.devices import describe_hardware, library_versions
from codbench.engine.predictor import Predictor
from codbench.errors import CodbenchError, some
from codbench.geometry import size_of
from codbench.io.images import write_map
from codbench.io.layouts import Split
from codbench.metrics import Tally
from codbench.progress import track
from codbench.results.from_scores import make_record
from codbench.results.record import PromptsUsed, Record

# The standard splits share a few files, which a record lists. More than this is the same set.
MOST_SEEN = 0.05
LATENCY_IMAGES = 3


def evaluate(
    predictor: Predictor, dataset: ValidationSet, used: PromptsUsed | None, maps_folder: Path
) -> Record:
    """Score 8-bit maps at each mask's size, and keep them in `maps_folder`."""
    split = dataset.split
    seen = _seen_in_training(predictor, split)
    rank, ranks = dist.get_dist_info()
    reused = used or section(predictor.config, "train_dataloader")["views"]
    with predictor.caching() if reused else nullcontext(False) as cached:
        tally, seconds = _score(predictor, dataset, range(rank, len(split), ranks), maps_folder)
    if cached:  # that hides the encoder's cost
        seconds = _score(predictor, dataset, range(min(len(split), LATENCY_IMAGES)), None)[1]
    whole = Tally()
    for part in dist.all_gather_object(tally):
        whole.merge(part)
    return make_record(
        whole.result(),
        method=predictor.name,
        test_name=split.name,
        expected=split.expected,
        synthetic=split.synthetic,
        prompts=used,
        seen_in_training=seen,
        latency_ms=round(1000 * statistics.median(seconds), 2) if seconds else None,
        **_provenance(predictor),
    )


def _score(
    predictor: Predictor, dataset: ValidationSet, indices: Sequence[int], maps_folder: Path | None
) -> tuple[Tally, list[float]]:
    """The scores, and the seconds that each prediction took."""
    tally, seconds = Tally(), []

    def predict(sample: dict[str, Any]) -> tuple[str, np.ndarray, np.ndarray]:
        start, mask = time.perf_counter(), sample["mask"]
        prediction = predictor.predict(sample["image"], sample["prompt"], size_of(mask))
        seconds.append(time.perf_counter() - start)
        return sample["name"], prediction, mask

    def finish(predicted: tuple[str, np.ndarray, np.ndarray]) -> None:
        name, prediction, mask = predicted
        tally.add(name, prediction, mask)
        if maps_folder:
            write_map(maps_folder / f"{name}.png", prediction)

    samples = predictor.beside(dataset.__getitem__, indices)
    predicted = map(predict, track(samples, f"Testing on {dataset.split.name}", len(indices)))
    list(predictor.beside(finish, predicted))
    return tally, seconds


def _seen_in_training(predictor: Predictor, split: Split) -> list[str]:
    if predictor.training is None:
        return []
    trained_on = set(predictor.training.image_digests)
    seen = [name for name, digest in image_digests(split).items() if digest in trained_on]
    if len(seen) > MOST_SEEN * len(split):
        raise CodbenchError(
            f"{predictor.name} trained on {len(seen)} of the {len(split)} images in {split.name} "
            f"({some(seen, 3)}), so it cannot be scored there."
        )
    return seen


def _provenance(predictor: Predictor) -> dict[str, Any]:
    config, history, model = predictor.config, predictor.training, predictor.model
    fields = {
        "group": config.get("group"),
        "config": config,
        "trained": needs_training(config),
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
        "hardware": describe_hardware(model.device),
        "precision": model.precision,
        "versions": library_versions(),
    }
    if history is None:
        return fields
    return fields | {
        "schedule": config.get("schedule"),
        "seed": section(config, "randomness")["seed"],
        "training_set": history.all_images(),
        "training_seconds": round(history.seconds, 1),
        "training_hardware": history.hardware,
    }
