"""A benchmark suite for camouflaged object detection."""

import importlib
import os
from pathlib import Path
from typing import Any

__version__ = "0.1.0"

_LAZY = {"load": "codbench.engine.predictor", "Prompt": "codbench.prompts"}

# Without huge pages, an encoder spends a fifth of its time on page faults. Torch reads this once,
# before its first tensor, and warns on a system that has none.
if Path("/sys/kernel/mm/transparent_hugepage").exists():
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")


def __getattr__(name: str) -> Any:
    # Imported on first use: `import codbench` must not pay for torch.
    if name in _LAZY:
        return getattr(importlib.import_module(_LAZY[name]), name)
    if name in ("metrics", "prompts"):
        return importlib.import_module(f"codbench.{name}")
    raise AttributeError(f"module 'codbench' has no attribute {name!r}")
