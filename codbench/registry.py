"""The registries of interchangeable parts, and the loading of other people's parts."""

import importlib
import importlib.util
import inspect
import pkgutil
import reprlib
import sys
import traceback
from collections.abc import Callable, Mapping
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, TypeVar

import mmengine
from mmengine.registry import Registry

from codbench.errors import CodbenchError, suggest
from codbench.io.digests import json_digest

Class = TypeVar("Class", bound=type)


class PartRegistry(Registry):
    """An MMEngine registry that builds registered names only, never a dotted import path.

    Every module under `package` is imported on first use, so a new file needs no listing.
    """

    def __init__(self, kind: str, package: str, parent: Registry | None = None) -> None:
        super().__init__(kind, parent=parent, scope="codbench")
        self._package = package
        self._bridges: dict[str, type] = {}

    def register_bridge(self, scope: str) -> Callable[[Class], Class]:
        """Serve each type `scope.Name` with a class, which receives `Name` as `wrapped`."""

        def register(bridge: Class) -> Class:
            self._bridges[scope] = bridge
            return bridge

        return register

    def parts(self) -> dict[str, type]:
        """Every registered class by name, plugins included."""
        _import_package(self._package)
        _load_entry_points()
        return dict(sorted(self.module_dict.items()))

    def find(self, name: str) -> type | None:
        """The class that serves a type name: a registered part, or the bridge of its scope."""
        parts = self.parts()
        scope, _, bare = name.rpartition(".")
        return parts.get(bare) if scope in ("", "codbench") else self._bridges.get(scope)

    def build(self, config: Any, **provided: Any) -> Any:
        """Build `dict(type=..., **arguments)`, or pass on a part that is already built.

        Each of `provided` is handed over only if the constructor names it.
        """
        if not isinstance(config, Mapping | str):
            return config
        arguments = {"type": config} if isinstance(config, str) else dict(config)
        if "type" not in arguments:
            raise CodbenchError(f"The {self.name} {arguments} has no `type`.")
        name = str(arguments.pop("type"))
        part = self.find(name)
        if part is None:
            raise CodbenchError(
                f"There is no {self.name} named {name}. {suggest(name, self.parts())} "
                "A part of your own needs --plugin FILE."
            )
        if part in self._bridges.values():
            arguments["wrapped"] = name.rpartition(".")[2]
        try:
            return part(**checked_arguments(name, part, arguments, provided))
        except (TypeError, ValueError) as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            raise CodbenchError(
                f"Cannot build {name} with {reprlib.repr(arguments)}: "
                f"{str(error).partition(chr(10))[0]} ({Path(place.filename).name}:{place.lineno})"
            ) from error


def checked_arguments(
    name: str, part: type, arguments: dict[str, Any], provided: dict[str, Any]
) -> dict[str, Any]:
    signature = inspect.signature(part)
    known = signature.parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values()):
        for key in arguments.keys() - known.keys():
            raise CodbenchError(
                f"{name} takes no `{key}`. {suggest(key, known.keys() - provided.keys())}"
            )
    arguments = {key: value for key, value in provided.items() if key in known} | arguments
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise CodbenchError(f"{name} is {error}.") from error
    return arguments


MODELS = PartRegistry("model", "codbench.models", parent=mmengine.MODELS)
BACKBONES = PartRegistry("backbone", "codbench.models.backbones")
PROMPT_ENCODERS = PartRegistry("prompt encoder", "codbench.models.prompt_encoders")
NECKS = PartRegistry("neck", "codbench.models.necks")
HEADS = PartRegistry("head", "codbench.models.heads")
LOSSES = PartRegistry("loss", "codbench.models.losses")
TARGETS = PartRegistry("target", "codbench.models.losses")
TRANSFORMS = PartRegistry("transform", "codbench.data.transforms")
SUITE_STEPS = PartRegistry("suite step", "codbench.bench.steps")

REGISTRIES = (
    MODELS,
    BACKBONES,
    PROMPT_ENCODERS,
    NECKS,
    HEADS,
    LOSSES,
    TARGETS,
    TRANSFORMS,
    SUITE_STEPS,
)


def load_plugin(path: Path) -> None:
    """Run a Python file that registers parts, once in a process."""
    if not path.is_file():
        raise CodbenchError(f"There is no plugin file {path}.")
    name = f"codbench_plugin_{json_digest(str(path.resolve()))[:12]}"
    imported = sys.modules.get(path.stem)  # by a config's custom_imports, perhaps
    if name in sys.modules or getattr(imported, "__file__", None) == str(path.resolve()):
        return
    spec = importlib.util.spec_from_file_location(name, path.resolve())
    if spec is None or spec.loader is None:
        raise CodbenchError(f"The plugin {path} is not a Python file.")
    sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(sys.modules[name])
    except BaseException:
        del sys.modules[name]
        raise


@cache
def _import_package(name: str) -> None:
    package = importlib.import_module(name)
    for module in pkgutil.iter_modules(getattr(package, "__path__", [])):
        importlib.import_module(f"{name}.{module.name}")


@cache
def _load_entry_points() -> None:
    for entry in entry_points(group="codbench.plugins"):
        entry.load()
