"""From what a config or a user names to a Split."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from codbench.data.synthetic import COUNTS, SYNTHETIC_TEST, SYNTHETIC_TRAIN, synthetic_split
from codbench.errors import CodbenchError, suggest
from codbench.io import layouts
from codbench.io.digests import array_digest, file_digest, json_digest, set_fingerprint
from codbench.io.images import read_mask
from codbench.io.layouts import EXPECTED, TEST_SPLITS, TRAIN, Split
from codbench.progress import track
from codbench.results.record import ImageSet

# A name, a folder, dict(images=, masks=, list=, name=), or a list of these.
SplitSpec = str | Path | Mapping[str, Any] | Sequence[Any]


def find_split(spec: SplitSpec, root: Path | None) -> Split:
    """Standard names are looked up under `root`; paths under the current folder, then `root`."""
    _check_root(root)
    if isinstance(spec, Mapping):
        split = _from_folders(spec, root)
    elif not isinstance(spec, str | Path):
        parts = [find_split(each, root) for each in spec]
        sizes = [part.expected or 0 for part in parts]
        name = "+".join(part.name for part in parts)
        split = layouts.join(name, parts, sum(sizes) if all(sizes) else None)
    elif spec in COUNTS or (spec == TRAIN and root is None):
        split = synthetic_split(SYNTHETIC_TRAIN if spec == TRAIN else str(spec))
    elif spec in EXPECTED:
        split = _standard(str(spec), root)
    else:
        split = _from_folder(_locate(spec, root))
    if not split.pairs:
        raise CodbenchError(f"The set {split.name} has no images.")
    return split


def default_test_splits(root: Path | None) -> list[Split]:
    """Every standard test set under `root`, else `root` as a plain folder; with none, synthetic."""
    _check_root(root)
    if root is None:
        return [synthetic_split(SYNTHETIC_TEST)]
    found = [split for name in TEST_SPLITS if (split := layouts.find_standard_split(root, name))]
    if not found and not layouts.plain_folders(root):
        raise CodbenchError(f"{root} holds no test set. See `codbench data check`.")
    return found or [find_split(root.absolute(), root)]


def hold_out(split: Split, fraction: float) -> tuple[Split, Split]:
    """A training part and a validation part, chosen by name alone: the same for every seed."""
    if not (isinstance(fraction, int | float) and 0 <= fraction < 1):
        raise CodbenchError(f"val_fraction is a share from 0 to below 1, not {fraction}.")
    count = max(1, round(fraction * len(split))) if fraction else 0
    held = set(sorted((pair.name for pair in split.pairs), key=json_digest)[:count])
    kept, out = (tuple(p for p in split.pairs if (p.name in held) == side) for side in (0, 1))
    return replace(split, pairs=kept), Split(f"{split.name}-val", out, None, split.synthetic)


def describe(split: Split) -> ImageSet:
    """The split as a record names it. It reads every mask, so a bad one stops a run early."""
    pairs = track(split.pairs, f"Reading {split.name}", len(split))
    return ImageSet(
        name=split.name,
        count=len(split),
        expected=split.expected,
        fingerprint=set_fingerprint({p.name: array_digest(read_mask(p.mask)) for p in pairs}),
        synthetic=split.synthetic,
    )


def image_digests(split: Split) -> dict[str, str]:
    return {pair.name: file_digest(pair.image)[:16] for pair in split.pairs}


def files_fingerprint(split: Split) -> str:
    """Changes when any byte of any image or mask does."""
    return set_fingerprint(
        {p.name: file_digest(p.image) + file_digest(p.mask) for p in split.pairs}
    )


def _check_root(root: Path | None) -> None:
    if root is not None and not root.is_dir():
        raise CodbenchError(f"The data folder {root} does not exist.")


def _standard(name: str, root: Path | None) -> Split:
    if root is None:
        raise CodbenchError(f"{name} needs a data folder: pass --data, or set CODBENCH_DATA.")
    if split := layouts.find_standard_split(root, name):
        return split
    if name == TRAIN and layouts.plain_folders(root):
        return _from_folder(root)
    raise CodbenchError(f"{name} is not under {root}. See `codbench data check`.")


def _from_folder(folder: Path) -> Split:
    found = layouts.plain_folders(folder)
    if not found:
        raise CodbenchError(
            f"{folder} needs a folder of images and one of masks, such as Imgs and GT."
        )
    name = folder.resolve().name
    standard = layouts.find_standard_split(folder, name) if name in TEST_SPLITS else None
    return standard or replace(layouts.pair_folders(name, *found), expected=None)


def _from_folders(spec: Mapping[str, Any], root: Path | None) -> Split:
    known = ("images", "masks", "list", "name")
    for key in spec.keys() - known:
        raise CodbenchError(f"A set has no `{key}`. {suggest(key, known)}")
    if not spec.keys() >= {"images", "masks"}:
        raise CodbenchError(f"The set {dict(spec)} needs both `images` and `masks`.")
    images, masks = _locate(spec["images"], root), _locate(spec["masks"], root)
    listed = _locate(spec["list"], root) if spec.get("list") else None
    name = spec.get("name") or (listed.stem if listed else masks.resolve().parent.name)
    return layouts.pair_folders(name, images, masks, listed=listed)


def _locate(path: str | Path, root: Path | None) -> Path:
    for base in (Path(), root or Path()):
        if (found := base / Path(path).expanduser()).exists():
            return found
    raise CodbenchError(
        f"There is no set or folder {path}. {suggest(str(path), [*EXPECTED, *COUNTS])}"
    )
