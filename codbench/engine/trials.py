"""What a model is tested on, and the output folder that keeps records, maps and prompts."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from mmengine import dist

from codbench.data.dataset import ValidationSet
from codbench.data.splits import SplitSpec, default_test_splits, find_split
from codbench.data.training_prompts import can_give
from codbench.engine.config import Settings
from codbench.engine.config_keys import section
from codbench.engine.evaluation import evaluate
from codbench.engine.loaders import DEFAULT_PROMPTS
from codbench.engine.predictor import Predictor
from codbench.engine.training import training_splits
from codbench.errors import CodbenchError
from codbench.io.layouts import Split
from codbench.prompts import PromptSet, PromptType, open_prompts
from codbench.results.record import PromptsUsed, Record
from codbench.results.store import read_record, record_path, slug, write_record

VALIDATION = "val"


@dataclass(frozen=True)
class Trial:
    """One test set with, for a prompted model, one set of prompts of one type."""

    split: Split
    prompts: PromptSet | None = None
    prompt_type: PromptType = "sketch"

    @cached_property
    def prompts_used(self) -> PromptsUsed | None:
        if (prompts := self.prompts) is None:
            return None
        fingerprint = prompts.fingerprint([p.name for p in self.split.pairs], self.prompt_type)
        return PromptsUsed(
            type=self.prompt_type, origin=prompts.origin, name=prompts.name, fingerprint=fingerprint
        )

    def run(self, predictor: Predictor, out: Path, **fields: Any) -> Record:
        """Write the maps, the prompts and, last, the record, which also gets `fields`."""
        words, used = [slug(predictor.name), predictor.digest[:8]], self.prompts_used
        if self.prompts and used:
            label = f"{used.type}-{slug(used.name)}-{used.fingerprint}"
            words.append(label)
            if dist.is_main_process():
                self.prompts.save(out / "prompts" / f"{slug(self.split.name)}_{label}.json")
        name = self.split.name
        maps = out / "maps" / "_".join(words) / (name if name.isalnum() else slug(name))
        dataset = ValidationSet(self.split, self.prompts, self.prompt_type)
        record = evaluate(predictor, dataset, used, maps)
        # Where the output folder was is no part of the experiment.
        config = json.dumps(record.config).replace(json.dumps(f"{out}/")[:-1], '"{out}/')
        record = record.model_copy(update={"config": json.loads(config), **fields})
        path = record_path(out / "records", record)
        # A suite replaces its own outdated records; a test must not replace another model's.
        if not record.job_key and path.exists() and read_record(path).recipe != record.recipe:
            raise CodbenchError(
                f"{path} is the record of another model called {record.method}. "
                "Choose another --out, or pass --cfg-options name=NAME."
            )
        if dist.is_main_process():
            write_record(out / "records", record)
        return record


def find_test_splits(
    config: Settings, root: Path | None, datasets: Sequence[SplitSpec] | None
) -> list[Split]:
    """The named sets, else the config's, else all under `root`. "val" is the held-out part."""
    named = datasets or section(config, "data")["test"]
    if not named:
        return default_test_splits(root)
    splits = [
        training_splits(config, root)[1] if spec == VALIDATION else find_split(spec, root)
        for spec in ([named] if isinstance(named, str | dict) else named)
    ]
    if not all(splits):
        raise CodbenchError(f"{config['name']} held out no images: set data.val_fraction.")
    return splits


def plan_trials(
    config: Settings,
    model_types: Sequence[PromptType],
    splits: Sequence[Split],
    sources: Sequence[Any] | None = None,
    wanted_types: Sequence[str] | None = None,
) -> Iterator[Trial]:
    """Each split with each source of prompts, in each wanted type that the model takes."""
    if not model_types:
        yield from map(Trial, splits)
        return
    types = [kind for kind in model_types if kind in (wanted_types or model_types)]
    planned = 0
    for split in splits:
        for source in sources or [config.get("test_prompts") or DEFAULT_PROMPTS]:
            for kind in (kind for kind in types if can_give(source, kind)):
                prompts = open_prompts(source, split.pairs, kind)
                if part := _covered(split, prompts):
                    planned += 1
                    yield Trial(part, prompts, kind)
    if not planned:
        raise CodbenchError(
            f"{config['name']} takes a {' or '.join(model_types)}, and the prompts have none "
            "for these images."
        )


def _covered(split: Split, prompts: PromptSet) -> Split:
    """The part of a split that a declared subset of prompts covers."""
    if not prompts.subset:
        return split
    pairs = tuple(pair for pair in split.pairs if pair.name in prompts)
    return replace(split, pairs=pairs, expected=split.expected or len(split))
