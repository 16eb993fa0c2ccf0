"""Where codbench keeps what it can make again."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder(purpose: str) -> Path:
    """A folder under $CODBENCH_CACHE, or under the platform's cache folder."""
    return Path(os.environ.get("CODBENCH_CACHE") or user_cache_path("codbench")) / purpose
