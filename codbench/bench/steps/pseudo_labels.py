"""Labelling a training set from sketches, and comparing the students that train on it."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from codbench.data.splits import find_split, image_digests
from codbench.engine.config import load_config
from codbench.engine.predictor import Predictor, load
from codbench.engine.sources import named_parts, source_fingerprint
from codbench.engine.training import train
from codbench.errors import CodbenchError, some, suggest
from codbench.geometry import size_of
from codbench.io.atomic import atomic_path, write_text
from codbench.io.digests import json_digest
from codbench.io.images import read_image, read_mask, write_png
from codbench.io.layouts import SYNTHETIC_MARKER, Split
from codbench.io.pairing import Pair
from codbench.io.text import read_text
from codbench.progress import track
from codbench.prompts import PromptSet, open_prompts
from codbench.registry import SUITE_STEPS
from codbench.report.comparison import comparison_text
from codbench.results.record import Record
from codbench.results.store import slug

if TYPE_CHECKING:
    from codbench.bench.suite import SuiteRun

FOLDER = "pseudo-labels"
SUMMARY = "labelling.json"


@SUITE_STEPS.register_module()
class LabelFromSketches:
    """Writes a data set to OUT/pseudo-labels/`folder`: the same images, with a model's masks.

    Args:
        model: a checkpoint or a ready model; with `train`, a config that is trained first.
        prompts: a simulator's style, or a file with a sketch for each image.
    """

    def __init__(
        self, model: str, dataset: Any, folder: str, prompts: Any = "rough", train: bool = False
    ) -> None:
        self.model, self.dataset, self.prompts, self.trains = model, dataset, prompts, train
        if Path(folder).name != folder or folder in ("", ".."):
            raise CodbenchError(f"`folder` is a plain name, not {folder!r}.")
        self.folder = folder

    def __call__(self, run: "SuiteRun") -> str:
        if run.dry_run:
            if self.trains:
                load_config(self.model)  # a wrong name shows now
            return f"{self.model}: {'train, then ' * self.trains}label {self.dataset} from sketches"
        split, folder = find_split(self.dataset, run.root), run.out / FOLDER / self.folder
        sketches = open_prompts(self.prompts, split.pairs, "sketch")
        # Every student must see the same images, so a declared subset will not do either.
        drawn = sketches.fingerprint([pair.name for pair in split.pairs], "sketch")
        labeller, digests = self._labeller(run), image_digests(split)
        _refuse_seen_images(labeller, digests)
        code = source_fingerprint(named_parts(labeller.config["model"]), follow_core=False)
        summary = {
            "format": 1,
            "model": labeller.name,
            "sketches": {"name": sketches.name, "origin": sketches.origin},
            "key": json_digest([labeller.digest, labeller.model.precision, code, digests, drawn]),
        }
        _start_or_resume(folder, summary, split.synthetic)
        overlaps = _label(labeller, split, sketches, folder)
        text = (
            f"{labeller.name} labelled {len(split)} images of {split.name} from sketches "
            f"({sketches.origin}: {sketches.name}). Mean IoU with the true masks: "
            f"{np.mean(overlaps):.3f}."
        )
        return text + _caveat(folder.parent, self.folder)

    def _labeller(self, run: "SuiteRun") -> Predictor:
        if not self.trains:
            return load(self.model)
        config = load_config(self.model)
        name = f"labeller_{slug(Path(self.model).stem)}_{json_digest(config)[:10]}"
        return load(train(config, run.root, run.out / "runs" / name, resume=True))


@SUITE_STEPS.register_module()
class CompareStudents:
    """Tests pairs of methods for a difference, and for equivalence within `margin`."""

    def __init__(
        self, pairs: Sequence[Sequence[str]], margin: float, scores: Sequence[str] = ("s_measure",)
    ) -> None:
        self.pairs, self.margin, self.scores = pairs, margin, scores

    def __call__(self, run: "SuiteRun") -> str:
        if run.dry_run:
            return f"Then: equivalence tests with a margin of {self.margin:g}"
        tables = [
            comparison_text(
                _named(a, run.records), _named(b, run.records), self.scores, self.margin
            )
            for a, b in self.pairs
        ]
        text = ("\n".join(tables) + _caveat(run.out / FOLDER)).strip()
        write_text(run.out / FOLDER / "comparison.txt", text + "\n")
        return text


def _named(name: str, records: Sequence[Record]) -> list[Record]:
    # --cfg-options adds its changes to each name, in brackets.
    found = [each for each in records if each.method == name or each.method.startswith(f"{name} [")]
    if not found:
        methods = {each.method for each in records}
        raise CodbenchError(f"The suite has no method {name!r}. {suggest(name, methods)}")
    return found


def _refuse_seen_images(labeller: Predictor, digests: dict[str, str]) -> None:
    trained_on = set(labeller.training.image_digests if labeller.training else ())
    if seen := [name for name, digest in digests.items() if digest in trained_on]:
        raise CodbenchError(
            f"{labeller.name} trained on {len(seen)} of the {len(digests)} images that it should "
            f"label ({some(seen, 3)}), so it may know their true masks. Label with another model."
        )


def _start_or_resume(folder: Path, summary: dict[str, Any], synthetic: bool) -> None:
    """Masks from another model, other sketches or other images are removed."""
    file, text = folder / SUMMARY, json.dumps(summary, indent=1)
    if file.exists():
        if read_text(file) != text:
            shutil.rmtree(folder)
    elif folder.exists() and any(folder.glob("[!.]*")):
        raise CodbenchError(f"{folder} holds files that this step did not make. Move them away.")
    write_text(file, text)
    if synthetic:
        write_text(folder / SYNTHETIC_MARKER, "")


def _label(labeller: Predictor, split: Split, sketches: PromptSet, folder: Path) -> list[float]:
    """Make the masks that are missing. Returns each mask's IoU with the true one."""
    overlaps = []
    for pair in track(split.pairs, f"Labelling with {labeller.name}", len(split)):
        made = Pair(
            pair.name, folder / "Imgs" / pair.image.name, folder / "GT" / f"{pair.name}.png"
        )
        if not made.mask.exists():
            with atomic_path(made.image, durable=False) as copy:
                shutil.copyfile(pair.image, copy)
            image = read_image(pair.image)
            prompt = sketches.prompt(pair.name, "sketch", size_of(image))
            write_png(made.mask, labeller.predict(image, prompt) > 127)
        overlaps.append(_iou(read_mask(made.mask), pair.upright_mask()))
    return overlaps


def _iou(mask: np.ndarray, truth: np.ndarray) -> float:
    fitted = cv2.resize(mask.view(np.uint8), size_of(truth), interpolation=cv2.INTER_NEAREST_EXACT)
    union = np.count_nonzero(fitted | truth)
    return np.count_nonzero(fitted & truth) / union if union else 1.0


def _caveat(parent: Path, folders: str = "*") -> str:
    summaries = (json.loads(read_text(file)) for file in parent.glob(f"{folders}/{SUMMARY}"))
    if any(summary["sketches"]["origin"] == "simulated" for summary in summaries):
        return (
            "\nThe sketches were simulated from the true masks: this shows no saving in labelling."
        )
    return ""
