"""What a data folder holds, and what is wrong with it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from codbench.errors import CodbenchError, some
from codbench.geometry import size_of
from codbench.io import layouts
from codbench.io.images import read_image
from codbench.io.layouts import Split
from codbench.io.pairing import Pair, same_proportions
from codbench.io.threads import in_threads
from codbench.progress import track

MOST_FAULTS_SHOWN = 20  # per split


@dataclass
class Finding:
    """`faults` stop a run or would spoil it. `notes` are worth knowing."""

    name: str
    split: Split | None = None
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [f"{self.name}: {self._headline()}"]
        lines += [f"  note: {note}" for note in self.notes]
        lines += [f"  FAULT: {fault}" for fault in self.faults[:MOST_FAULTS_SHOWN]]
        if len(self.faults) > MOST_FAULTS_SHOWN:
            lines.append(f"  and {len(self.faults) - MOST_FAULTS_SHOWN} more faults")
        return "\n".join(lines)

    def _headline(self) -> str:
        if not self.split:
            return "cannot be used" if self.faults else "not found"
        expected = f" of {self.split.expected}" if self.split.expected else ""
        folders = sorted({str(pair.image.parent) for pair in self.split.pairs})
        return f"{len(self.split)}{expected} pairs in {' and '.join(folders)}"


def survey(root: Path) -> list[Finding]:
    """Each standard split, and each other folder of images and masks. Opens no picture."""
    finders: dict[str, Callable[[], Split | None]] = {
        name: partial(layouts.find_standard_split, root, name)
        for name in (layouts.TRAIN, *layouts.TEST_SPLITS)
    }
    for name, folders in layouts.find_other_folders(root).items():
        finders[name] = partial(layouts.pair_folders, name, *folders)
    findings = []
    for name, find in finders.items():
        try:
            findings.append(Finding(name, find()))
        except CodbenchError as error:
            findings.append(Finding(name, faults=[str(error)]))
    if not any(finding.split or finding.faults for finding in findings):
        raise CodbenchError(
            f"{root} holds no dataset: no folder of images ({', '.join(layouts.IMAGE_FOLDERS)}) "
            f"beside one of masks ({', '.join(layouts.MASK_FOLDERS)}), in any letter case."
        )
    return findings


def check(root: Path) -> list[Finding]:
    """The survey, after decoding every image and mask."""
    findings = survey(root)
    for finding in findings:
        if finding.split:
            _examine(finding.split, finding)
    return findings


def _examine(split: Split, finding: Finding) -> None:
    noted = defaultdict(list)
    if split.masks_without_image:
        noted["masks without an image, left out"] = list(split.masks_without_image)
    results = in_threads(_examine_pair, split.pairs)
    for faults, notes in track(results, f"Checking {split.name}", len(split)):
        finding.faults += faults
        for kind, example in notes.items():
            noted[kind].append(example)
    if split.expected and len(split) > split.expected:
        finding.notes.append(f"{len(split) - split.expected} pairs more than the standard split")
    finding.notes += [f"{kind} ({len(each)}): {some(each)}" for kind, each in noted.items()]


def _examine_pair(pair: Pair) -> tuple[list[str], dict[str, str]]:
    """The pair's faults, and by kind of note how to name it."""
    try:
        read_image(pair.image, at_least=1)
        mask = pair.upright_mask()
    except CodbenchError as error:
        return [str(error)], {}
    notes = {}
    sizes = pair.image_size(), size_of(mask)
    both = "image {}x{}, mask {}x{}".format(*sizes[0], *sizes[1])
    if not same_proportions(*sizes):
        return [f"{pair.mask} has other proportions than its image: {both}."], {}
    if sizes[0] != sizes[1]:
        notes["sizes differ, scored at the mask's"] = f"{pair.name} ({both})"
    if not mask.any():
        notes["empty masks"] = pair.name
    elif mask.mean() > 0.9:
        notes["masks that cover over 90%, perhaps inverted"] = pair.name
    return [], notes
