"""A model ready to predict: `codbench.load`."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from codbench.engine.building import build_model, prepare
from codbench.engine.checkpoint import Checkpoint, TrainingHistory, read_checkpoint, weights_file
from codbench.engine.config import Settings, find_file, load_config, with_options
from codbench.engine.config_keys import needs_training, section
from codbench.engine.devices import choose_device
from codbench.engine.feature_cache import FeatureCache, tensors_digest
from codbench.engine.restoring import open_weights, restore
from codbench.errors import CodbenchError
from codbench.geometry import Size
from codbench.io.digests import json_digest
from codbench.io.images import photo_pixels, read_image
from codbench.io.shipped import shipped_configs
from codbench.io.threads import Item, Result, in_threads
from codbench.models.base import Encoded, Model
from codbench.prompts import Prompt, PromptType

Picture = str | Path | Image.Image | np.ndarray
CONFIG_SUFFIXES = (".py", ".json", ".yaml", ".yml")
IMAGES_AHEAD = 8
_AFTER_TRAINING = ("model", "name", "group", "data.test", "test_prompts", "runtime")


@dataclass
class Predictor:
    """`training` is None for a model that needs none, and for bare weights."""

    model: Model
    config: Settings
    training: TrainingHistory | None = None

    @property
    def name(self) -> str:
        return str(self.config.get("name", "model"))

    @property
    def prompt_types(self) -> tuple[PromptType, ...]:
        return self.model.prompt_types

    @cached_property
    def digest(self) -> str:
        """Changes with the model's config or weights."""
        return json_digest([self.config["model"], tensors_digest(self.model.state_dict())])[:16]

    def predict(
        self, image: Picture, prompt: Prompt | None = None, size: Size | None = None
    ) -> np.ndarray:
        """The map of the object, (H, W) uint8, at the upright image's size or at `size`.

        `image` is a path, a Pillow image, or an RGB array (H, W, 3) of uint8.
        """
        return self.answer(self.encode(image), prompt, size)

    def encode(self, image: Picture) -> Encoded:
        """The work that is done once per image, however many prompts follow."""
        return self.model.encode(_as_rgb(image))

    def answer(
        self, encoded: Encoded, prompt: Prompt | None = None, size: Size | None = None
    ) -> np.ndarray:
        if not isinstance(prompt, Prompt | None):
            raise CodbenchError(
                "A prompt is a codbench.Prompt, such as Prompt.of(box=[1, 2, 30, 40])."
            )
        return self.model.answer(encoded, prompt, size or encoded.size)

    def outputs(self, image: Picture, prompt: Prompt | None = None) -> dict[str, np.ndarray]:
        """The model's named maps, the intermediate ones too, each (H, W) float32 in [0, 1]."""
        return self.model.outputs(self.encode(image), prompt)

    def caching(self) -> AbstractContextManager[bool]:
        """Within the block, a frozen encoder's features are kept on disk and reused."""
        return FeatureCache(section(self.config, "runtime")["feature_cache_gb"]).serving(self.model)

    def beside(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Like `map`, on threads, for the reading and writing around the predictions."""
        # On a CPU, any thread that runs during a forward pass stalls all of torch's.
        return in_threads(work, items, ahead=IMAGES_AHEAD, in_turns=self.model.device.type == "cpu")


def load(
    model: str | Path,
    device: str | None = None,
    precision: str | None = None,
    options: Mapping[str, Any] | None = None,
    weights: str | Path | None = None,
) -> Predictor:
    """A checkpoint, a run's folder, or a config that needs no training or has weights beside it.

    Args:
        precision: "bf16", "fp32", or by default "auto": bfloat16 where the hardware has it.
        options: changes to the config, such as {"model.input_size": 512}.
        weights: a file of weights for the config `model`, such as those of SINetV2's authors.
    """
    path, options = weights_file(model), dict(options or {})
    if path.suffix == ".safetensors" or (path.is_file() and path.suffix not in CONFIG_SUFFIXES):
        if weights:
            raise CodbenchError(f"{model} has its own weights. With {weights}, name a config.")
        return _restored(read_checkpoint(path), path, options, device, precision)
    path = find_file(model, shipped_configs(), "model")
    config = load_config(path, options)
    if weights or path.with_suffix(".safetensors").exists():
        _check_options(options)
        return load_weights(
            config, Path(weights or path.with_suffix(".safetensors")), device, precision
        )
    if needs_training(config):
        raise CodbenchError(
            f"{model} needs training: run `codbench train`, and name its checkpoint."
        )
    return ready(build_model(config, pretrained=True), config, None, device, precision)


def load_weights(
    config: Settings, weights: Path, device: str | None = None, precision: str | None = None
) -> Predictor:
    """The model that `config` describes, with these weights and their account of their training."""
    checkpoint = open_weights(weights, config)
    own: Settings = {
        key: config[key]
        for key in ("name", "group", "model", "test_prompts", "runtime")
        if key in config
    }
    own["data"] = section(checkpoint.config, "data") | {"test": section(config, "data")["test"]}
    return _restored(
        replace(checkpoint, config=checkpoint.config | own), weights, {}, device, precision
    )


def _restored(
    checkpoint: Checkpoint,
    source: Path,
    options: Settings,
    device: str | None,
    precision: str | None,
) -> Predictor:
    _check_options(options)
    config = with_options({"name": source.stem} | checkpoint.config, options)
    if isinstance(checkpoint.state, dict) and "name" not in options:  # from the middle of a run
        config["name"] += f" [iteration {checkpoint.state.get('iterations')}]"
    model = restore(replace(checkpoint, config=config), source)
    return ready(model, config, checkpoint.history, device, precision)


def _check_options(options: Settings) -> None:
    for key in options:
        if not key.startswith(_AFTER_TRAINING):
            raise CodbenchError(f"The model is trained, so `{key}` can no longer change.")


def ready(
    model: Model,
    config: Settings,
    training: TrainingHistory | None = None,
    device: str | None = None,
    precision: str | None = None,
) -> Predictor:
    """A built model as a Predictor."""
    if precision is None:  # bfloat16 is slow where it is not native, whatever training used
        precision = section(config, "runtime")["precision"].replace("bf16", "auto")
    runtime = section({}, "runtime") | {"precision": precision}
    prepare(model, choose_device(device), runtime)
    model.eval()
    return Predictor(model, config, training)


def _as_rgb(image: Picture) -> np.ndarray:
    if isinstance(image, str | Path):
        return read_image(Path(image))
    if isinstance(image, Image.Image):
        return photo_pixels(image)
    pixels = np.asarray(image)
    if pixels.dtype != np.uint8 or pixels.shape[2:] not in ((), (3,), (4,)) or not pixels.size:
        raise CodbenchError(f"An image is uint8 (H, W, 3), not {pixels.dtype} {pixels.shape}.")
    return np.ascontiguousarray(pixels[..., :3] if pixels.ndim == 3 else np.dstack([pixels] * 3))
