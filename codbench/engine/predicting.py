"""Predicting a folder of images."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from codbench.data.overlay import overlay
from codbench.engine.predictor import Predictor
from codbench.errors import CodbenchError, some
from codbench.geometry import size_of
from codbench.io.images import is_our_map, read_image, write_jpeg, write_map
from codbench.io.pairing import by_stem, list_pictures
from codbench.progress import track
from codbench.prompts import Prompt, PromptSet, PromptType, is_simulated, open_prompts
from codbench.prompts.prompt import checked_type


def find_images(paths: Sequence[Path], out: Path) -> dict[str, Path]:
    """The named files and the pictures in the named folders, by stem, if `out` is safe for them."""
    for path in paths:
        if not path.exists():
            raise CodbenchError(f"There is no image or folder {path}.")
    images = by_stem(
        file
        for path in paths
        for file in (list_pictures(path).values() if path.is_dir() else [path])
    )
    if not images:
        raise CodbenchError(f"There are no pictures in {some(paths)}.")
    folders = {folder.resolve() for folder in {file.parent for file in images.values()}}
    target = out.resolve()
    if {target, target / "overlays"} & folders:
        raise CodbenchError(
            f"The maps would be written among the images. Choose another --out than {out}."
        )
    maps = (out / f"{file.stem}.png" for file in images.values())
    if foreign := [path for path in maps if path.exists() and not is_our_map(path)]:
        raise CodbenchError(
            f"codbench did not predict {some(foreign, 3)}, and will not write over it. "
            "Choose another --out."
        )
    return images


def predict_files(
    predictor: Predictor,
    images: dict[str, Path],
    out: Path,
    prompts: str | None = None,
    prompt_type: str | None = None,
    overlays: bool = False,
) -> int:
    """Write out/<stem>.png for each image, and return how many there were."""
    opened, kind = _open_prompts(predictor, prompts, prompt_type)
    if opened is not None:
        missing = [stem for stem in images if stem not in opened]
        if missing and (not opened.subset or len(missing) == len(images)):
            raise CodbenchError(f"{prompts} has no prompt for {some(missing)}.")
        images = {stem: file for stem, file in images.items() if stem in opened}
    failures = []

    def read(stem: str) -> tuple[Path, np.ndarray, Prompt | None] | None:
        try:
            image = read_image(images[stem])
            prompt = None if opened is None else opened.prompt(stem, kind, size_of(image))
        except CodbenchError as error:  # one bad file must not cost the others their maps
            failures.append(str(error))
            return None
        return images[stem], image, prompt

    def write(predicted: tuple[Path, np.ndarray, np.ndarray]) -> None:
        file, image, prediction = predicted
        write_map(out / f"{file.stem}.png", prediction)
        if overlays:
            write_jpeg(out / "overlays" / f"{file.stem}.jpg", overlay(image, prediction))

    inputs = filter(None, track(predictor.beside(read, images), "Predicting", len(images)))
    predicted = ((file, image, predictor.predict(image, prompt)) for file, image, prompt in inputs)
    list(predictor.beside(write, predicted))
    if failures:
        raise CodbenchError(f"{len(failures)} of {len(images)} images got no map. {some(failures)}")
    return len(images)


def check_prompt_options(predictor: Predictor, prompts: object, prompt_type: str | None) -> None:
    takes = predictor.prompt_types
    if not takes and (prompts or prompt_type):
        raise CodbenchError(f"{predictor.name} takes no prompt.")
    if prompt_type and checked_type(prompt_type) not in takes:
        raise CodbenchError(f"{predictor.name} takes a {' or '.join(takes)}, not a {prompt_type}.")


def _open_prompts(
    predictor: Predictor, source: str | None, prompt_type: str | None
) -> tuple[PromptSet | None, PromptType]:
    check_prompt_options(predictor, source, prompt_type)
    if not predictor.prompt_types:
        return None, "sketch"
    if source is None or is_simulated(source):
        raise CodbenchError(
            f"{predictor.name} needs --prompts: a prompt file or a folder of drawings."
        )
    kind = checked_type(prompt_type or predictor.prompt_types[0])
    return open_prompts({"source": source}, (), kind), kind
