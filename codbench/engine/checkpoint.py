"""The checkpoint format: one safetensors file whose header holds JSON. Opening it runs no code."""

import json
import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from codbench.errors import CodbenchError
from codbench.io.atomic import atomic_path
from codbench.io.digests import json_digest
from codbench.results.record import ImageSet

FORMAT = 1
RESULT = "model.safetensors"
_HEADER_KEY = "codbench"
_TYPE_NAME = re.compile(r"((mmseg|codbench)\.)?\w+")


class TrainingHistory(BaseModel):
    """`image_digests` also covers `earlier_sets`: those of earlier stages and starting weights."""

    image_set: ImageSet
    earlier_sets: list[ImageSet] = []
    image_digests: list[str]
    seconds: float = 0.0
    hardware: str = ""

    def all_images(self) -> ImageSet:
        """For a record: a model that also saw other sets must not rank with those that did not."""
        last = self.image_set
        earlier = {each.fingerprint: each for each in self.earlier_sets if each != last}
        if not earlier:
            return last
        return last.model_copy(
            update={
                "name": f"{last.name} after {', '.join(each.name for each in earlier.values())}",
                "fingerprint": json_digest([*earlier, last.fingerprint])[:16],
                "synthetic": any(each.synthetic for each in [last, *earlier.values()]),
            }
        )


class _Header(BaseModel):
    format: int
    config: dict[str, Any]
    history: TrainingHistory | None
    left_out: dict[str, float]
    state: Any


@dataclass
class Checkpoint:
    """Attributes:
    left_out: the tensors that come from the pretrained start instead, with their `magnitude`.
    state: what resuming needs, as nested containers of tensors and plain values.
    """

    config: dict[str, Any]
    weights: dict[str, Tensor]
    history: TrainingHistory | None = None
    left_out: dict[str, float] = field(default_factory=dict)
    state: Any = None


def magnitude(tensor: Tensor) -> float:
    """Tells weights apart, yet survives the rounding that differs between machines."""
    return float(tensor.double().abs().sum())


def save_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    tensors = {f"model.{key}": tensor for key, tensor in checkpoint.weights.items()}
    header = {
        "format": FORMAT,
        "config": checkpoint.config,
        "history": checkpoint.history and checkpoint.history.model_dump(),
        "left_out": checkpoint.left_out,
        "state": _pack(checkpoint.state, tensors),
    }
    copies = {
        key: tensor.detach().to("cpu", memory_format=torch.contiguous_format, copy=True)
        for key, tensor in tensors.items()
    }
    with atomic_path(path) as partial:
        write_tensors(partial, copies, {_HEADER_KEY: json.dumps(header)})


def write_tensors(path: Path, tensors: dict[str, Tensor], header: dict | None = None) -> None:
    """safetensors' own writer, failing with an OSError and with the usual file permissions."""
    path.touch()
    mode = path.stat().st_mode
    try:
        save_file(tensors, path, header)
    except SafetensorError as error:
        raise OSError(str(error)) from error
    path.chmod(mode)


def weights_file(path: str | Path) -> Path:
    """`path`, or the finished model in it if it is a run's folder."""
    return Path(path, RESULT) if Path(path, RESULT).is_file() else Path(path)


def is_checkpoint(path: Path) -> bool:
    """Whether this is one of ours, and not bare weights."""
    if path.suffix != ".safetensors" or not path.is_file():
        return False
    try:
        with safe_open(path, "pt") as file:
            return _HEADER_KEY in (file.metadata() or {})
    except SafetensorError as error:
        raise CodbenchError(f"{path} is a damaged checkpoint: {error}.") from error


def read_checkpoint(path: Path) -> Checkpoint:
    if not path.is_file():
        raise CodbenchError(f"There is no checkpoint {path}.")
    if not is_checkpoint(path):
        raise CodbenchError(
            f"{path} is not a codbench checkpoint. For bare weights, name their config too."
        )
    try:
        with safe_open(path, "pt") as file:
            fields = json.loads(file.metadata()[_HEADER_KEY])
            if fields["format"] != FORMAT:
                raise CodbenchError(
                    f"{path} has checkpoint format {fields['format']}, and this codbench reads "
                    f"format {FORMAT}. Upgrade codbench."
                )
            header = _Header.model_validate(fields)
            tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
        _check_types(header.config["model"], path)
        state = _unpack(header.state, tensors)
    except (ValidationError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise CodbenchError(f"{path} is a damaged checkpoint: its header is invalid.") from error
    weights = {k.removeprefix("model."): v for k, v in tensors.items() if k.startswith("model.")}
    return Checkpoint(header.config, weights, header.history, header.left_out, state)


def _check_types(value: Any, path: Path) -> None:
    """A part may hand its nested dicts to MMEngine, which would import a dotted name."""
    if isinstance(value, dict):
        if "type" in value and not _TYPE_NAME.fullmatch(str(value["type"])):
            raise CodbenchError(f"{path} asks for {value['type']}, which is no registered part.")
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            _check_types(each, path)


def _pack(value: Any, tensors: dict[str, Tensor]) -> Any:
    """JSON that keeps tuples, counters and integer keys; tensors move into `tensors`."""
    if isinstance(value, Tensor):
        tensors[key := f"state.{len(tensors)}"] = value
        return {"tensor": key}
    if isinstance(value, Mapping):
        kind = "counter" if isinstance(value, Counter) else "dict"
        return {kind: [[key, _pack(each, tensors)] for key, each in value.items()]}
    if isinstance(value, list | tuple):
        items = [_pack(each, tensors) for each in value]
        return items if isinstance(value, list) else {"tuple": items}
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    raise CodbenchError(f"A checkpoint cannot hold {value!r}, from an optimiser or a scheduler.")


def _unpack(value: Any, tensors: Mapping[str, Tensor]) -> Any:
    if isinstance(value, list):
        return [_unpack(each, tensors) for each in value]
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    if kind == "tensor":
        return tensors[content]
    if kind == "float":
        return float(content)
    items = _unpack(content, tensors)
    return (
        tuple(items) if kind == "tuple" else {"dict": dict, "counter": Counter}[kind](dict(items))
    )
