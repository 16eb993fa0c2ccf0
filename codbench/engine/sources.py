"""Fingerprints of the source code that a result depends on."""

import ast
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import codbench
from codbench.io.digests import json_digest
from codbench.registry import REGISTRIES

_PACKAGE = Path(codbench.__file__).parent


def source_fingerprint(things: Iterable[Any], follow_core: bool = True) -> str:
    """Covers the files that define these classes or functions, and what they import nearby.

    Nearby is codbench itself, and a plugin's own folder or package. Comments do not count.
    Without `follow_core`, the only imports from codbench that count are backbones and blocks.
    """
    pending = [_file_of(thing.__module__) for thing in things]
    seen: dict[Path, str] = {}
    while pending:
        if (path := pending.pop()) and path not in seen:
            seen[path], imports = _read(path, path.read_bytes())
            pending.extend(each for each in imports if follow_core or not _is_core(each))
    return json_digest(sorted(seen.values()))


def named_parts(config: Any) -> Iterator[type]:
    """Every registered class that a config names, at any depth."""
    if isinstance(config, Mapping):
        config = list(config.values())
    if isinstance(config, list):
        for each in config:
            yield from named_parts(each)
    elif isinstance(config, str):
        yield from filter(None, (registry.find(config) for registry in REGISTRIES))


def _is_core(path: Path) -> bool:
    return path.is_relative_to(_PACKAGE) and path.parent.name not in ("backbones", "blocks")


def _file_of(module: str) -> Path | None:
    file = getattr(sys.modules.get(module), "__file__", None)
    return Path(file) if file and file.endswith(".py") else None


@cache
def _read(path: Path, content: bytes) -> tuple[str, list[Path]]:
    tree = ast.parse(content)
    top = path.parent
    while (top / "__init__.py").exists():
        top = top.parent
    imports = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names, base = [alias.name for alias in node.names], top
        elif isinstance(node, ast.ImportFrom):
            names = [node.module or "", *(f"{node.module or ''}.{a.name}" for a in node.names)]
            base = path.parents[node.level - 1] if node.level else top
        else:
            continue
        for name in names:
            first = name.partition(".")[0]
            if first == "codbench":
                imports.extend(_module_files(_PACKAGE.parent, name))
            elif base != top or top.name != "site-packages" or path.is_relative_to(top / first):
                imports.extend(_module_files(base, name))
    return json_digest(ast.dump(tree)), imports


def _module_files(base: Path, name: str) -> list[Path]:
    module = base.joinpath(*name.split("."))
    return [file for file in (Path(f"{module}.py"), module / "__init__.py") if file.is_file()]
