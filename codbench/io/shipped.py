"""Files that ship with codbench: inside the package in a wheel, beside it in a clone."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_IN_WHEEL = (_PACKAGE / "registry_configs").is_dir()

CONFIG_ROOT = (_PACKAGE if _IN_WHEEL else _PACKAGE.parent) / "registry_configs"
REPORTED_ROOT = _PACKAGE / "reported" if _IN_WHEEL else _PACKAGE.parent / "leaderboards/reported"


def shipped_configs() -> dict[str, Path]:
    """Model configs by name: sinetv2/sinetv2_cpu.py is `sinetv2-cpu`."""
    return _by_name(
        [path for path in CONFIG_ROOT.glob("*/**/*.py") if "suites" not in _parts(path)]
    )


def shipped_suites() -> dict[str, Path]:
    return _by_name(list((CONFIG_ROOT / "suites").glob("*.py")))


def name_of(path: Path) -> str:
    return path.stem.replace("_", "-")


def _by_name(paths: list[Path]) -> dict[str, Path]:
    public = (path for path in paths if not any(part.startswith("_") for part in _parts(path)))
    return dict(sorted((name_of(path), path) for path in public))


def _parts(path: Path) -> tuple[str, ...]:
    return path.relative_to(CONFIG_ROOT).parts
