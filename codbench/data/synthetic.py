"""A seeded camouflage set: blobs of a texture, hidden in a slightly different view of it."""

from pathlib import Path

import cv2
import numpy as np
from filelock import FileLock

from codbench.io.atomic import write_text
from codbench.io.cache import cache_folder
from codbench.io.digests import file_digest
from codbench.io.images import write_png
from codbench.io.layouts import SYNTHETIC_MARKER, Split, pair_folders

SYNTHETIC_TEST, SYNTHETIC_TRAIN = "synthetic", "synthetic-train"
COUNTS = {SYNTHETIC_TRAIN: 192, SYNTHETIC_TEST: 48}


def synthetic_split(name: str) -> Split:
    """The named set, written to the cache folder on first use."""
    folder = cache_folder("synthetic") / file_digest(Path(__file__))[:12] / name
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        if not (folder / SYNTHETIC_MARKER).exists():
            write_synthetic_set(folder, COUNTS[name], seed=list(COUNTS).index(name))
    return pair_folders(name, folder / "Imgs", folder / "GT")


def write_synthetic_set(folder: Path, count: int, seed: int) -> None:
    """Write Imgs/, GT/ and, last, the file that marks them as synthetic."""
    from skimage import data

    textures = [data.grass(), data.gravel(), data.brick()]
    for index in range(count):
        rng = np.random.default_rng([seed, index])
        image, mask = _scene(textures[index % len(textures)], rng)
        write_png(folder / "Imgs" / f"synthetic-{seed}-{index:04}.png", image)
        write_png(folder / "GT" / f"synthetic-{seed}-{index:04}.png", mask)
    write_text(folder / SYNTHETIC_MARKER, "Made by codbench from scikit-image's textures.\n")


def _scene(texture: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    width, height = (int(side) for side in rng.integers(144, 224, 2))
    mask = np.zeros((height, width), np.uint8)
    for _ in range(1 + (rng.random() < 0.2)):
        cv2.fillPoly(mask, [_blob(width, height, rng)], 1)
    tint = rng.uniform(0.55, 1.0, 3)
    shift = rng.normal(size=3)
    background = _view(texture, width, height, rng.uniform(0.5, 0.7), rng) * tint
    animal = _view(texture, width, height, rng.uniform(0.9, 1.3), rng)
    animal = animal * (tint + 0.14 * shift / np.linalg.norm(shift))
    blend = cv2.GaussianBlur(mask.astype(float), (0, 0), 1)[..., None]
    image = background + blend * (animal - background)
    return image.clip(0, 255).astype(np.uint8), mask > 0


def _blob(width: int, height: int, rng: np.random.Generator) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 96, endpoint=False)
    lobes = sum(rng.uniform(0, 0.5 / k) * np.cos(k * angles + rng.uniform(0, 7)) for k in (2, 3, 5))
    radii = rng.uniform(0.15, 0.28) * min(width, height) * (1 + lobes)
    centre = rng.uniform(0.25, 0.75, 2) * (width, height)
    return (
        (centre + (radii * np.array([np.cos(angles), np.sin(angles)])).T).round().astype(np.int32)
    )


def _view(
    texture: np.ndarray, width: int, height: int, zoom: float, rng: np.random.Generator
) -> np.ndarray:
    """A turned and zoomed patch of a grey texture, (height, width, 1)."""
    matrix = cv2.getRotationMatrix2D(rng.uniform(0, 256, 2).tolist(), rng.uniform(0, 360), zoom)
    return cv2.warpAffine(texture, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)[
        ..., None
    ]
