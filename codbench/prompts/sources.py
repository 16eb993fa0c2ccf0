"""From what a user names as `--prompts` to a PromptSet."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, get_args

import numpy as np

from codbench.errors import CodbenchError, some, suggest
from codbench.geometry import size_of
from codbench.io.digests import json_digest
from codbench.io.pairing import Pair
from codbench.io.shipped import CONFIG_ROOT
from codbench.progress import track
from codbench.prompts.bezier import deform
from codbench.prompts.drawings import read_drawings
from codbench.prompts.prompt import Prompt, PromptType, checked_type
from codbench.prompts.prompt_set import ImagePrompt, OnDemand, Origin, PromptSet
from codbench.prompts.simulation import simulate
from codbench.prompts.styles import LABEL, NUMBER, STYLES, Style, StyleSpec, parse_style

Source = str | Path | Mapping[str, Any]

SHIPPED = {path.stem: path for path in (CONFIG_ROOT / "prompts").glob("*.json")}
_OPTIONS = ("source", "perturb", "subset", "origin")
_PERTURBED = re.compile(f"(.+)-perturb({NUMBER})")


def read_prompts(path: Path | str) -> PromptSet:
    """A JSON prompt file, or a folder of drawings."""
    from codbench.prompts.prompt_file import read_prompt_file  # pydantic is slow to import

    path = Path(path).expanduser()
    return read_drawings(path) if path.is_dir() else read_prompt_file(path)


def is_simulated(source: Source) -> bool:
    """Whether `source` is a style, which `simulate` takes as it is."""
    if isinstance(source, Mapping):
        return "source" not in source
    return isinstance(source, str) and LABEL.fullmatch(source) is not None


def open_prompts(source: Source, pairs: Sequence[Pair], prompt_type: PromptType) -> PromptSet:
    """Prompts for `pairs`. It is an error to lack some, unless the set is a declared subset.

    Args:
        source: a style, a shipped set's name, a path, or `dict(source=..., perturb=K)`. That dict
            may also declare the `subset` and the `origin`, which a folder cannot.
    """
    prompts = _open(source, pairs, checked_type(prompt_type))
    missing = [pair.name for pair in pairs if pair.name not in prompts]
    if missing and not prompts.subset:
        raise CodbenchError(
            f"The prompt set {prompts.name} has no prompt for {len(missing)} of the {len(pairs)} "
            f'images: {some(missing)}. To leave those out, declare it with "subset": true.'
        )
    return prompts


def files_of(source: Source) -> list[Path]:
    """The files that `open_prompts` may read for `source`."""
    if is_simulated(source):
        return []
    if isinstance(source, Mapping):
        return files_of(source["source"])
    path = _path_of(source)
    if not path.exists() and (named := _PERTURBED.fullmatch(str(source))):
        return files_of(named[1])
    return [file for file in [path, *sorted(path.glob("*"))] if file.is_file()]


def _path_of(source: Source) -> Path:
    shipped = SHIPPED.get(source) if isinstance(source, str) else None
    return shipped or Path(str(source)).expanduser()


def _open(source: Source, pairs: Sequence[Pair], prompt_type: PromptType) -> PromptSet:
    if isinstance(source, Mapping) and "source" in source:
        return _open_with_options(source, pairs, prompt_type)
    if not isinstance(source, Path) and is_simulated(source):
        return _simulated(source, pairs, prompt_type)
    if not (path := _path_of(source)).exists():
        if named := _PERTURBED.fullmatch(str(source)):
            return _open({"source": named[1], "perturb": float(named[2])}, pairs, prompt_type)
        raise CodbenchError(
            f"{source} is no prompt file, folder, style or shipped set. "
            + suggest(str(source), [*STYLES, *SHIPPED])
        )
    return read_prompts(path)


def _open_with_options(
    options: Mapping[str, Any], pairs: Sequence[Pair], prompt_type: PromptType
) -> PromptSet:
    for key in options.keys() - _OPTIONS:
        raise CodbenchError(f"Prompts have no option {key!r}. {suggest(key, _OPTIONS)}")
    if options.get("perturb") is None:
        prompts = _open(options["source"], pairs, prompt_type)
    else:
        style = parse_style({"name": "bezier", "k": options["perturb"]})
        if prompt_type == "scribble":
            raise CodbenchError("perturb deforms sketches, so it cannot give scribbles.")
        prompts = _open(options["source"], pairs, "sketch")
        makers = {stem: partial(_perturbed, prompts, stem, style) for stem in prompts.names}
        name = f"{prompts.name}-perturb{options['perturb']:g}"
        prompts = replace(prompts, name=name, images=OnDemand(makers))
    origin = options.get("origin", prompts.origin)
    if origin not in get_args(Origin):
        raise CodbenchError(f"There is no origin {origin!r}. {suggest(origin, get_args(Origin))}")
    if prompts.origin not in (origin, "not stated"):
        raise CodbenchError(f"The prompts {prompts.name} are {prompts.origin}, not {origin}.")
    return replace(prompts, origin=origin, subset=bool(options.get("subset", prompts.subset)))


def _simulated(style: StyleSpec, pairs: Sequence[Pair], prompt_type: PromptType) -> PromptSet:
    label = parse_style(style).label
    images = {}
    for pair in track(pairs, f"Simulating {label} prompts", len(pairs)):
        mask = pair.upright_mask()
        prompt = simulate(mask, prompt_type, style, _generator(pair.name, label))
        images[pair.name] = ImagePrompt(prompt, size_of(mask))
    return PromptSet(label, "simulated", images)


def _perturbed(prompts: PromptSet, stem: str, style: Style) -> ImagePrompt:
    """The sketches alone, so that a box or a point derives from the deformed ones."""
    entry, rng = prompts.images[stem], _generator(stem, f"perturb {style.label}")
    objects = tuple(
        replace(marks, sketch=deform(marks.sketch, entry.size, rng, **style.parameters))
        for marks in prompts.prompt(stem, "sketch", entry.size).objects
    )
    return replace(entry, prompt=Prompt(objects))


def _generator(stem: str, label: str) -> np.random.Generator:
    return np.random.default_rng(int(json_digest([stem, label]), 16))
