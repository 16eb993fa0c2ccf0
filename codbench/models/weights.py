"""Reading weights without running code, and loading them only when they fit."""

import pickle
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from codbench.errors import CodbenchError, some


def read_weights(path: Path) -> dict[str, Tensor]:
    """The tensors of a .safetensors file, or of a torch file that holds nothing else."""
    if not path.is_file():
        raise CodbenchError(f"There is no weights file {path}.")
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        weights = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, SafetensorError, RuntimeError, EOFError, KeyError) as error:
        raise CodbenchError(
            f"{path} is damaged, or holds more than tensors and cannot be opened safely."
        ) from error
    if not (isinstance(weights, dict) and all(map(torch.is_tensor, weights.values()))):
        raise CodbenchError(f"{path} is not a flat dict of tensors.")
    return weights


def load_exactly(module: nn.Module, weights: Mapping[str, Tensor], source: object) -> None:
    """Load every tensor of `module` from `weights`, or say in one line how they differ."""
    own = module.state_dict()
    faults = {
        "missing": [key for key in own if key not in weights and "num_batches_tracked" not in key],
        "unexpected": [key for key in weights if key not in own],
        "of another shape": [k for k in own if k in weights and own[k].shape != weights[k].shape],
    }
    if any(faults.values()):
        details = "; ".join(
            f"{len(keys)} {fault} ({some(keys, 2)})" for fault, keys in faults.items() if keys
        )
        raise CodbenchError(f"The weights in {source} do not fit the model: {details}.")
    module.load_state_dict(weights, strict=False)


@contextmanager
def fetching(source: object) -> Iterator[None]:
    """Turns any failure to get pretrained weights into one short error."""
    try:
        yield
    except CodbenchError:
        raise
    except Exception as error:  # the hub, its HTTP client and each library have their own types
        reason = (str(error).strip() or type(error).__name__).splitlines()[0][:200].rstrip(".")
        raise CodbenchError(
            f"Cannot get the pretrained weights {source}: {reason}. "
            "Set `pretrained` to a local copy, or to False for a random start."
        ) from error
