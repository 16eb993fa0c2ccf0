"""One picture of prompts and of models' confidence, drawn over their images."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from codbench.data.splits import find_split
from codbench.data.training_prompts import can_give
from codbench.engine.predictor import Predictor
from codbench.errors import CodbenchError
from codbench.geometry import resize, scaling, size_of
from codbench.io.atomic import write_bytes
from codbench.io.images import read_image
from codbench.io.pairing import Pair, list_pictures
from codbench.progress import track
from codbench.prompts import Prompt, PromptSet, PromptType, draw_marks, is_simulated, open_prompts
from codbench.prompts.prompt import checked_type
from codbench.report.analysis.pictures import LONGEST_SIDE, Panel
from codbench.report.analysis.plots import encode, picture_figure

FORMATS = ("png", "jpg", "pdf", "svg")
OBJECT_INK, BACKGROUND_INK, TRUTH_INK = (0, 255, 255), (255, 40, 40), (255, 255, 255)


def write_preview(
    images: str,
    root: Path | None,
    source: str,
    types: Sequence[str],
    models: Sequence[Predictor],
    count: int,
    out: Path,
) -> int:
    """A row for each of `count` evenly spread images. Returns how many there were.

    Args:
        images: a picture, a folder of them, or a dataset's name or folder.
    """
    suffix = out.suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        raise CodbenchError(f"--out must end in .{', .'.join(FORMATS)}, unlike {out.name}.")
    files, pairs = _find(images, root)
    inputs = [*files.values(), *(pair.mask for pair in pairs.values())]
    if out.resolve().parent in {file.parent.resolve() for file in inputs} - {Path.cwd()} or (
        out.exists() and any(map(out.samefile, inputs))
    ):
        raise CodbenchError(f"{out} would lie among the images or masks. Choose another --out.")
    kinds = _types(types, models, source)
    if is_simulated(source) and not pairs:
        raise CodbenchError(f"{source} prompts are made from masks, and {images} has none.")

    stems = list(files)
    if not is_simulated(source):
        drawn = open_prompts(source, (), kinds[0])
        if not (stems := [stem for stem in stems if stem in drawn]):
            raise CodbenchError(f"{source} has no prompt for any image of {images}.")
    stems = [part[0] for part in np.array_split(stems, min(count, len(stems)))]
    chosen = [pairs[stem] for stem in stems if stem in pairs]
    prompts = {kind: open_prompts(source, chosen, kind) for kind in kinds}
    rows = [
        _row(str(stem), files[stem], pairs.get(stem), prompts, models)
        for stem in track(stems, "Drawing", len(stems))
    ]
    write_bytes(out, encode(picture_figure(rows), suffix))
    return len(rows)


def with_marks(image: np.ndarray, prompt: Prompt) -> np.ndarray:
    """A copy of an RGB image with a prompt, in its pixels, drawn on it."""
    drawn = image.copy()
    for marks in prompt.objects:
        drawn[draw_marks(marks, size_of(image)) > 0] = OBJECT_INK
        drawn[draw_marks(marks, size_of(image), background=True) > 0] = BACKGROUND_INK
    return drawn


def with_confidence(image: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    """An RGB image under a uint8 map of its size as heat: black is 0, and yellow is 1."""
    heat = cv2.applyColorMap(prediction, cv2.COLORMAP_INFERNO)[..., ::-1]
    return cv2.addWeighted(image, 0.35, heat, 0.65, 0)


def _find(images: str, root: Path | None) -> tuple[Mapping[str, Path], Mapping[str, Pair]]:
    path = Path(images)
    if path.is_file():
        return {path.stem: path}, {}
    if path.is_dir() and (files := list_pictures(path)):
        return files, {}
    pairs = {pair.name: pair for pair in find_split(images, root).pairs}
    return {name: pair.image for name, pair in pairs.items()}, pairs


def _types(asked: Sequence[str], models: Sequence[Predictor], source: str) -> list[PromptType]:
    defaults = [kind for model in models for kind in model.prompt_types[:1]] or ["sketch"]
    if not asked and not can_give(source, "sketch"):
        defaults = ["point"]
    kinds = list(dict.fromkeys(map(checked_type, asked or defaults)))
    for model in models:
        if model.prompt_types and not {*kinds} & {*model.prompt_types}:
            takes = " or ".join(model.prompt_types)
            raise CodbenchError(f"{model.name} takes a {takes}, not a {' or '.join(kinds)}.")
    return kinds


def _row(
    stem: str,
    file: Path,
    pair: Pair | None,
    prompts: Mapping[PromptType, PromptSet],
    models: Sequence[Predictor],
) -> list[Panel]:
    image = read_image(file)
    zoom = LONGEST_SIDE / max(size_of(image))
    width, height = (max(1, round(side * zoom)) for side in size_of(image))
    size = (width, height)
    small = resize(image, size)
    first = small.copy()
    if pair:
        truth = resize(pair.upright_mask().astype(np.uint8) * 255, size) > 127
        outlines, _ = cv2.findContours(truth.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(first, outlines, -1, TRUTH_INK, 2)
    encoded = [(model, model.encode(image)) for model in models]

    def answers(kind: PromptType | None, prompt: Prompt | None) -> list[Panel]:
        return [
            (model.name, with_confidence(small, model.answer(state, prompt, size)))
            for model, state in encoded
            if kind in (model.prompt_types or [None])
        ]

    row = [(stem, first), *answers(None, None)]
    for kind, source in prompts.items():
        prompt = source.prompt(stem, kind, size_of(image))
        marked = with_marks(small, prompt.transformed(scaling(size_of(image), size)))
        row += [(f"{source.name} {kind}", marked), *answers(kind, prompt)]
    return row
