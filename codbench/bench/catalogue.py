"""The text of `codbench list`."""

import ast
import inspect
import textwrap
from itertools import groupby

from codbench.errors import CodbenchError, suggest
from codbench.io.shipped import CONFIG_ROOT, shipped_configs, shipped_suites


def catalogue(what: str | None = None) -> str:
    sections = {"parts": _parts, "configs": _configs, "suites": _suites}
    if what is not None and what not in sections:
        raise CodbenchError(f"There is no list of {what}. {suggest(what, sections)}")
    return "\n\n".join(text() for name, text in sections.items() if what in (None, name))


def _parts() -> str:
    from codbench.registry import REGISTRIES  # the other lists need no torch

    return "\n\n".join(
        _table(registry.name, {n: inspect.getdoc(part) for n, part in registry.parts().items()})
        for registry in REGISTRIES
    )


def _configs() -> str:
    configs = shipped_configs()
    folders = sorted(
        (path.relative_to(CONFIG_ROOT).parts[0], name) for name, path in configs.items()
    )
    lines = ["config"]
    for _, group in groupby(folders, lambda each: each[0]):
        names = ", ".join(name for _, name in group)
        lines += textwrap.wrap(
            names, 100, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False
        )
    return "\n".join(lines)


def _suites() -> str:
    files = shipped_suites().items()
    return _table(
        "suite", {name: ast.get_docstring(ast.parse(p.read_bytes())) for name, p in files}
    )


def _table(title: str, descriptions: dict[str, str | None]) -> str:
    rows = [(name, (text or "").partition("\n")[0]) for name, text in descriptions.items()]
    return "\n".join([title, *(f"  {name:<26} {line}".rstrip() for name, line in rows)])
