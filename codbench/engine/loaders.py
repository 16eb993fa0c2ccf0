"""The data loaders of a training run."""

from typing import Any

import torch
from mmengine import dist
from mmengine.dataset import DefaultSampler
from torch.utils.data import DataLoader

from codbench.data.dataset import Steps, TrainingSet, ValidationSet
from codbench.data.training_prompts import TrainingPrompts
from codbench.engine.config import Settings
from codbench.engine.config_keys import section
from codbench.errors import CodbenchError
from codbench.io.layouts import Split
from codbench.io.threads import available_cores
from codbench.models.base import Model
from codbench.prompts import open_prompts
from codbench.registry import TRANSFORMS

DEFAULT_PROMPTS = "rough"


def training_loader(config: Settings, model: Model, split: Split) -> DataLoader:
    options, seed = section(config, "train_dataloader"), section(config, "randomness")["seed"]
    rank, ranks = dist.get_dist_info()
    batch_size = min(options["batch_size"], len(split))
    if batch_size < ranks:
        raise CodbenchError(f"A global batch of {batch_size} cannot be shared by {ranks} ranks.")
    prompts = None
    if model.prompt_types:
        sources = config.get("train_prompts") or DEFAULT_PROMPTS
        types = config.get("train_prompt_types") or model.prompt_types
        if isinstance(types, str) or not {*types} <= {*model.prompt_types}:
            raise CodbenchError(
                f"train_prompt_types is a list out of {', '.join(model.prompt_types)}, not {types}."
            )
        prompts = TrainingPrompts(sources, types, split)
    pipeline = [TRANSFORMS.build(each) for each in config.get("train_pipeline") or []]
    workers = options["num_workers"]
    if workers is None:  # on a CPU the model needs the cores
        workers = 0 if model.device.type == "cpu" else min(12, available_cores() // ranks)
    endless = not section(config, "train_cfg")["max_epochs"]
    return DataLoader(
        TrainingSet(split, model.frame, pipeline, model.targets, prompts, seed, options["views"]),
        batch_size=None,
        sampler=Steps(len(split), batch_size, seed, rank, ranks, endless),
        collate_fn=_as_it_is,
        num_workers=workers,
        persistent_workers=workers > 0,
        generator=torch.Generator(),  # or starting the workers would draw from dropout's stream
    )


def validation_loader(config: Settings, model: Model, split: Split) -> DataLoader | None:
    if not split.pairs:
        return None
    dataset = ValidationSet(split)
    if model.prompt_types:
        kind = model.prompt_types[0]
        prompts = open_prompts(config.get("test_prompts") or DEFAULT_PROMPTS, split.pairs, kind)
        dataset = ValidationSet(split, prompts, kind)
    sampler = DefaultSampler(dataset, shuffle=False, seed=0, round_up=False)
    return DataLoader(dataset, sampler=sampler, collate_fn=_as_it_is, generator=torch.Generator())


def _as_it_is(batch: Any) -> Any:
    return batch
