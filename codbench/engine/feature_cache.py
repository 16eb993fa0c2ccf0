"""Runs a frozen encoder once per image, across epochs, prompt types and models."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from codbench.engine.checkpoint import write_tensors
from codbench.engine.devices import library_versions
from codbench.engine.sources import source_fingerprint
from codbench.errors import CodbenchError
from codbench.io.atomic import atomic_path
from codbench.io.cache import cache_folder
from codbench.io.digests import json_digest
from codbench.models.parts import Backbone, Extract, Features, Part, is_frozen


class FeatureCache:
    """Features on disk. Past `gigabytes`, the entries that were used longest ago go."""

    def __init__(self, gigabytes: float, folder: Path | None = None) -> None:
        self.folder = folder or cache_folder("features")
        self.limit = gigabytes * 1e9
        self._bytes: int | None = None

    @contextmanager
    def serving(self, model: nn.Module) -> Iterator[bool]:
        """Within the block, wholly frozen backbones go through the cache. Yields whether any do."""
        backbones = _frozen_backbones(model) if self.limit else []
        for backbone in backbones:
            backbone.memo = partial(self._features, _identity(backbone))
        try:
            yield bool(backbones)
        finally:
            for backbone in backbones:
                backbone.memo = None

    def _features(self, identity: str, extract: Extract, images: Tensor) -> Features:
        # One image at a time, so that a value never depends on which others were in its batch.
        rows = [self._features_of_one(identity, extract, image) for image in images.split(1)]
        return tuple(
            torch.cat(level).to(images.device).movedim(-1, 1) for level in zip(*rows, strict=True)
        )

    def _features_of_one(self, identity: str, extract: Extract, image: Tensor) -> list[Tensor]:
        """Levels as (1, h, w, C) on the CPU, which is how channels-last memory has them."""
        kind = image.device.type
        precision = torch.is_autocast_enabled(kind) and torch.get_autocast_dtype(kind)
        key = tensors_digest({f"{identity} {kind} {precision}": image.movedim(1, -1)})
        path = self.folder / f"{key}.safetensors"
        with suppress(
            OSError, SafetensorError
        ):  # absent, just evicted, or cut short by a power loss
            stored = load_file(path)
            os.utime(path)
            return [stored[str(level)] for level in range(len(stored))]
        levels = [
            level.movedim(1, -1).to("cpu", precision or level.dtype, copy=True).contiguous()
            for level in extract(image)
        ]
        with suppress(CodbenchError):  # a full disk costs time, and nothing else
            self._store(path, levels)
        return levels

    def _store(self, path: Path, levels: list[Tensor]) -> None:
        size = sum(level.nbytes for level in levels) + 1000  # with the header
        if size > self.limit:
            return
        if self._bytes is None or self._bytes + size > self.limit:
            self._bytes = self._evict_down_to(self.limit - size)
        with atomic_path(path, durable=False) as file:
            write_tensors(file, {str(index): level for index, level in enumerate(levels)})
        self._bytes += size

    def _evict_down_to(self, room: float) -> int:
        entries = []
        for path in self.folder.glob("*"):
            with suppress(FileNotFoundError):
                status = path.stat()
                entries.append((status.st_mtime_ns, status.st_size, path))
        total = sum(size for _, size, _ in entries)
        goal = room if total <= room else 0.9 * room  # with slack, so that scans stay rare
        for _, size, path in sorted(entries):
            if total <= goal:
                break
            path.unlink(missing_ok=True)
            total -= size
        return total


def tensors_digest(tensors: Mapping[str, Tensor]) -> str:
    digest = hashlib.sha256()
    for name, tensor in tensors.items():
        digest.update(f"{name} {tensor.dtype} {tuple(tensor.shape)}".encode())
        digest.update(tensor.detach().cpu().contiguous().flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()


def _frozen_backbones(module: nn.Module) -> list[Backbone]:
    if isinstance(module, Backbone) and is_frozen(module):
        return [module]
    return [found for child in module.children() for found in _frozen_backbones(child)]


def _identity(backbone: Backbone) -> str:
    parts = [module for module in backbone.modules() if isinstance(module, Part)]
    settings = [
        {k: v for k, v in vars(part).items() if isinstance(v, str | int | float | tuple | list)}
        | {"training": None}
        for part in parts
    ]
    return json_digest(
        [
            repr(backbone),
            repr(settings),
            source_fingerprint(map(type, parts), follow_core=False),
            tensors_digest(backbone.state_dict()),
            library_versions(),
        ]
    )
