"""The scorer: arrays in, scores out."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from codbench.metrics.folders import score_folders
    from codbench.metrics.scorer import Scores, score
    from codbench.metrics.tally import SetScores, Tally
    from codbench.metrics.target import Target

__all__ = ["Scores", "SetScores", "Tally", "Target", "score", "score_folders"]

_MODULES = {
    "Scores": "scorer",
    "SetScores": "tally",
    "Tally": "tally",
    "Target": "target",
    "score": "scorer",
    "score_folders": "folders",
}


def __getattr__(name: str) -> Any:
    # Imported on first use: reading `codbench.metrics.keys` must not pay for Numba.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
