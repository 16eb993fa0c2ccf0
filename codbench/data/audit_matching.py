"""Finding the copies of one photo: identical, re-encoded, resized, cropped, turned or mirrored.

Two cheap searches propose pairs: by corner features, which survive a crop or a turn, and by a
thumbnail, which works without texture. A pair counts only if its pixels agree once aligned.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from codbench.geometry import resize, scaling, size_of
from codbench.io.images import read_image
from codbench.io.threads import in_threads
from codbench.progress import track

SIDE = 256  # pictures are compared at the area of this square
CORNERS = 200
THUMBNAIL = 16
HASH_TABLES = 24
NEAR_BITS = 32  # of a corner's 256
FEWEST_VOTES = 3
FEWEST_INLIERS = 12
THUMBNAIL_CORRELATION = 0.8
LEAST_OVERLAP = 0.5  # of one of the two pictures
LEAST_AGREEMENT = 0.8
TILES = 6  # per side
BLOCK = 512  # thumbnails compared with all others at once

_BIT_COUNTS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).sum(1, np.uint8)


@dataclass(frozen=True)
class _Features:
    thumbnail: np.ndarray  # (THUMBNAIL, THUMBNAIL), of unit length
    corners: np.ndarray  # (N, 2)
    descriptors: np.ndarray  # (N, 32) uint8


def same_photos(files: Sequence[Path]) -> list[list[int]]:
    """The indices of the files that show one photo, for each photo that occurs more than once."""
    features = list(track(in_threads(_features, files), "Reading images", len(files)))
    proposals = sorted({*_by_corners(features), *_by_thumbnails(features)})
    grey = lru_cache(maxsize=256)(lambda index: _grey(files[index]))
    photos = DisjointSet(range(len(files)))
    for a, b in track(proposals, "Comparing similar images", len(proposals)):
        if not photos.connected(a, b) and any(
            agreement(grey(a), grey(b), matrix) >= LEAST_AGREEMENT
            for matrix in _alignments(grey(a), grey(b), features[a], features[b])
        ):
            photos.merge(a, b)
    return sorted(sorted(group) for group in photos.subsets() if len(group) > 1)


def agreement(first: np.ndarray, second: np.ndarray, matrix: np.ndarray) -> float:
    """How well two grey pictures' details correlate when `matrix` lays the first on the second.

    It is the lower quartile over tiles: a watermark spoils few tiles, another pose spoils many.
    """
    zoom = abs(np.linalg.det(matrix)) ** 0.5
    if not 0.25 < zoom < 4:
        return 0
    if zoom > 1.001:  # compare at the coarser of the two scales
        return agreement(second, first, np.linalg.inv(matrix))
    size = size_of(second)
    laid = cv2.warpAffine(first, matrix[:2], size, borderMode=cv2.BORDER_REPLICATE)
    shared = cv2.warpAffine(np.ones_like(first), matrix[:2], size)
    if shared.sum() < LEAST_OVERLAP * min(second.size, first.size * zoom**2):
        return 0
    x, y, width, height = cv2.boundingRect(shared)
    a, b = ((_details(each) * shared)[y : y + height, x : x + width] for each in (laid, second))
    ab, aa, bb = (
        cv2.resize(product, (TILES, TILES), interpolation=cv2.INTER_AREA)
        for product in (a * b, a * a, b * b)
    )
    energy = np.maximum(aa, bb)
    textured = energy > max(0.02 * energy.mean(), 0.05)  # in a clear sky, only the noise differs
    if not textured.any():
        return 0
    return float(np.quantile((ab / np.sqrt(aa * bb + 1e-9))[textured], 0.25))


def _grey(file: Path) -> np.ndarray:
    grey = cv2.cvtColor(read_image(file, at_least=SIDE * 3 // 4), cv2.COLOR_RGB2GRAY)
    width, height = (max(1, round(side * SIDE / grey.size**0.5)) for side in size_of(grey))
    return resize(grey, (min(width, 8 * SIDE), min(height, 8 * SIDE)))


def _details(grey: np.ndarray) -> np.ndarray:
    values = grey.astype(np.float32)
    return cv2.GaussianBlur(values, (0, 0), 1.5) - cv2.GaussianBlur(values, (0, 0), 4)


def _features(file: Path) -> _Features:
    grey = _grey(file)
    small = resize(grey, (THUMBNAIL, THUMBNAIL)).astype(np.float32)
    small -= cv2.GaussianBlur(small, (0, 0), 2)
    detector = cv2.ORB_create(CORNERS, nlevels=6, edgeThreshold=19, fastThreshold=7)
    corners, descriptors = detector.detectAndCompute(grey, None)
    return _Features(
        small / max(float(np.linalg.norm(small)), 1),
        np.array([corner.pt for corner in corners], np.float32).reshape(-1, 2),
        descriptors if corners else np.zeros((0, 32), np.uint8),
    )


def _by_corners(features: list[_Features]) -> Iterator[tuple[int, int]]:
    """Pairs with several nearly equal corners. Sorting by a few bytes brings those together."""
    descriptors = np.concatenate([each.descriptors for each in features])
    owners = np.repeat(np.arange(len(features)), [len(each.corners) for each in features])
    rng, matches = np.random.default_rng(0), []
    for _ in range(HASH_TABLES):
        keys = descriptors.take(rng.choice(32, 4, replace=False), axis=1).view(np.uint32)[:, 0]
        ranked = np.sort(keys.astype(np.uint64) << 32 | np.arange(len(keys), dtype=np.uint64))
        equal = np.flatnonzero(ranked[1:] >> 32 == ranked[:-1] >> 32)
        a, b = (ranked[equal + step].astype(np.uint32).astype(np.int64) for step in (0, 1))
        near = _BIT_COUNTS[descriptors[a] ^ descriptors[b]].sum(axis=1) < NEAR_BITS
        matches.append((a * len(owners) + b)[near & (owners[a] != owners[b])])
    a, b = np.divmod(np.unique(np.concatenate(matches)), max(1, len(owners)))
    pairs, votes = np.unique(owners[a] * len(features) + owners[b], return_counts=True)
    return (divmod(pair, len(features)) for pair in pairs[votes >= FEWEST_VOTES].tolist())


def _by_thumbnails(features: list[_Features]) -> Iterator[tuple[int, int]]:
    """Each picture with the earlier one that is most like it, and most like its mirror image."""
    thumbnails = np.array([each.thumbnail for each in features])
    plain = thumbnails.reshape(len(features), -1)
    for view in (plain, thumbnails[:, :, ::-1].reshape(plain.shape)):
        for start in range(0, len(plain), BLOCK):
            likeness = view[start : start + BLOCK] @ plain[: start + BLOCK].T
            likeness[:, start:] = np.tril(likeness[:, start:], -1)
            for row in np.flatnonzero(likeness.max(axis=1) > THUMBNAIL_CORRELATION).tolist():
                yield int(likeness[row].argmax()), start + row


def _alignments(
    first: np.ndarray, second: np.ndarray, a: _Features, b: _Features
) -> Iterator[np.ndarray]:
    """(3, 3) maps that may lay the first picture on the second."""
    frame = scaling(size_of(first), size_of(second))
    yield frame
    yield frame @ np.array([[-1, 0, first.shape[1] - 1], [0, 1, 0], [0, 0, 1]])
    if min(len(a.corners), len(b.corners)) < FEWEST_INLIERS:
        return
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(a.descriptors, b.descriptors)
    if len(matches) >= FEWEST_INLIERS:
        matrix, inliers = cv2.estimateAffine2D(
            a.corners[[match.queryIdx for match in matches]],
            b.corners[[match.trainIdx for match in matches]],
        )
        if matrix is not None and inliers.sum() >= FEWEST_INLIERS:
            yield np.vstack([matrix, [0, 0, 1]])
