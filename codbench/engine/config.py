"""Reading config files: MMEngine's syntax, with shipped bases and safer merging."""

import inspect
import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any
from unittest.mock import patch

from mmengine.config import Config, DictAction
from mmengine.utils import import_modules_from_strings

from codbench.engine.config_keys import KEYS, MODEL_KEYS, check_config, check_option
from codbench.errors import CodbenchError, suggest
from codbench.io.shipped import CONFIG_ROOT, name_of, shipped_configs
from codbench.io.text import read_text
from codbench.registry import PROMPT_ENCODERS

Settings = dict[str, Any]  # a resolved config: plain JSON values

SCOPE = "codbench::"
# Options under these keys change a result, so they show in the method's name.
_SHOWN_IN_NAME = ("model", "optim_wrapper", "param_scheduler", "train_", "stages")
_NOT_SHOWN = ("train_dataloader.num_workers", "train_dataloader.accumulation")


def find_file(name: str | Path, shipped: Mapping[str, Path], kind: str) -> Path:
    """A path that exists, or a shipped name."""
    if Path(name).is_file():
        return Path(name)
    key = str(name).removeprefix(SCOPE).replace("_", "-")
    if key not in shipped:
        raise CodbenchError(f"There is no {kind} {name}. {suggest(key, shipped)}")
    return shipped[key]


def load_config(name: str | Path, options: Mapping[str, Any] | None = None) -> Settings:
    """A model's config, by shipped name or path, with options such as {"model.input_size": 64}."""
    path = find_file(name, shipped_configs(), "config")
    config, own = read_file(path)
    is_shipped = path.resolve().is_relative_to(CONFIG_ROOT.resolve())
    if "name" not in config or ("name" not in own and not is_shipped):
        config["name"] = name_of(path)  # a changed model must not pass for its base
    check_config(config)
    for variable in sorted(own & config.keys() - KEYS.keys()):
        _refuse_misplaced(variable, config)
    return with_options({key: config[key] for key in config if key in KEYS}, options or {})


def with_options(config: Settings, options: Mapping[str, Any]) -> Settings:
    """A copy of `config` with dotted keys set."""
    for key, value in options.items():
        check_option(key)
        for part in reversed(key.split(".")):
            value = {part: value}
        config = merge(config, value)
    shown = [
        f"{key.rpartition('.')[2]}={value}"
        for key, value in options.items()
        if key.startswith(_SHOWN_IN_NAME) and key not in _NOT_SHOWN
    ]
    if shown and "name" not in options:
        config["name"] += f" [{', '.join(shown)}]"
    return check_config(_plain(config, "the options"))


def parse_options(words: Sequence[str] | None) -> dict[str, Any]:
    """`key=value` words, with values read as MMEngine's --cfg-options reads them."""
    options = {}
    for word in words or ():
        key, equals, text = word.partition("=")
        if not equals:
            raise CodbenchError(f"--cfg-options takes KEY=VALUE, not {word}.")
        try:
            options[key] = text if key in ("name", "group") else DictAction._parse_iterable(text)
        except AssertionError as error:
            raise CodbenchError(f"Cannot read the option {word}: {error}.") from error
    return options


def merge(base: Any, changes: Any) -> Any:
    """`changes` laid over `base`. A dict with `_delete_` or another `type` replaces the old one."""
    if not isinstance(changes, Mapping):
        return deepcopy(changes)
    if isinstance(base, list | tuple) and changes and all(key.isdigit() for key in changes):
        items = list(base)
        for key, value in changes.items():
            if int(key) >= len(items):
                raise CodbenchError(f"There is no item {key} in a list of {len(items)}.")
            items[int(key)] = merge(items[int(key)], value)
        return items
    kept = dict(base) if isinstance(base, Mapping) and not changes.get("_delete_") else {}
    if "type" in kept and not _same_arguments(kept["type"], changes.get("type", kept["type"])):
        kept = {}
    for length, other in (("max_iters", "max_epochs"), ("max_epochs", "max_iters")):
        if changes.get(length):
            kept.pop(other, None)
    changed = {key: merge(kept.get(key), changes[key]) for key in changes if key != "_delete_"}
    return kept | changed


def read_file(path: Path) -> tuple[Settings, set[str]]:
    """A config or suite file with its bases, and the names that the file itself sets."""
    names_by_file: list[set[str]] = []

    def merge_file(changes: dict, base: dict, allow_list_keys: bool = False) -> dict:
        names_by_file.append(set(changes))
        return merge(base, changes)

    read_text(path)  # for its message about encodings
    try:
        # Config calls these by class name, so a subclass cannot replace them.
        with (
            patch.object(Config, "_get_cfg_path", _find_base),
            patch.object(Config, "_merge_a_into_b", merge_file),
            patch("mmengine.config.config.open", _open_without_bom, create=True),
            _importable(path.parent),
        ):
            config = Config.fromfile(str(path), lazy_import=False).to_dict()
    except CodbenchError:
        raise
    except Exception as error:  # the file is the user's own Python
        cause = error.__context__ if isinstance(error.__context__, SyntaxError) else error
        reason = f"{cause.msg} in line {cause.lineno}" if isinstance(cause, SyntaxError) else cause
        raise CodbenchError(f"Cannot read {path}: {str(reason).rstrip('.')}.") from error
    public = {key: value for key, value in config.items() if not key.startswith("_")}
    return _plain(public, path), names_by_file[-1]


def import_custom_modules(config: Settings, folder: Path) -> None:
    """Import a config's `custom_imports` in a process that did not read its file, in `folder`."""
    if config.get("custom_imports"):
        with _importable(folder):
            import_modules_from_strings(**config["custom_imports"])


def _refuse_misplaced(variable: str, config: Settings) -> None:
    """A top-level `max_epochs = 50` that the section does not take up would do nothing."""
    for name, keys in (KEYS | {"model": MODEL_KEYS}).items():
        if variable in (keys or ()):
            used = (config.get(name) or {}).get(variable)
            if merge(used, config[variable]) != used:
                raise CodbenchError(
                    f"`{variable}` has no effect there. Write {name} = dict({variable}=...)."
                )


def _same_arguments(old: object, new: object) -> bool:
    """Prompt encoders that share a constructor keep their keys: one line changes the type."""
    if old == new:
        return True
    first, second = (PROMPT_ENCODERS.find(str(name)) for name in (old, new))
    return bool(first and second) and inspect.getattr_static(
        first, "__init__"
    ) is inspect.getattr_static(second, "__init__")


def _find_base(base: str, child: str) -> tuple[str, None]:
    if not base.startswith(SCOPE):
        return str(Path(child).parent / base), None
    path = CONFIG_ROOT / base.removeprefix(SCOPE)
    return str(
        path if path.is_file() else find_file(base, shipped_configs(), "shipped config")
    ), None


def _open_without_bom(file: str, mode: str = "r", encoding: str | None = None) -> Any:
    return Path(file).open(mode, encoding="utf-8-sig" if mode == "r" else encoding)


@contextmanager
def _importable(folder: Path) -> Iterator[None]:
    """Lets `custom_imports` find modules beside the config and in the current folder."""
    with patch.object(sys, "path", [*sys.path, str(folder.resolve()), str(Path.cwd())]):
        yield


def _plain(config: Settings, source: object) -> Settings:
    def refuse(value: object) -> str:
        if isinstance(value, Path):
            return str(value)
        raise CodbenchError(f"A config holds only plain values, and {source} has {value!r}.")

    return json.loads(json.dumps(config, default=refuse))
