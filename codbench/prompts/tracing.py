"""From pixels to strokes: thinning, and following the thinned lines."""

from collections.abc import Iterable

import numpy as np

Pixel = complex  # x + yj: hashable, and neighbours are a sum away
_STEPS = (1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j, 1, -1, 1j, -1j)  # the last are tried first


def centre_line(ink: np.ndarray) -> np.ndarray:
    """The (N, 2) x, y of the pixels that are left when (H, W) ink is thinned."""
    from skimage.morphology import skeletonize  # takes most of a second to import

    return np.argwhere(skeletonize(ink > 0))[:, ::-1]


def longest_path(pixels: np.ndarray) -> np.ndarray:
    """(M, 2): the longest path through the largest connected set among (N, 2) pixels."""
    return _as_stroke(_path_through(max(_components(_as_set(pixels)), key=len)))


def all_paths(pixels: np.ndarray, shortest_branch: float) -> list[np.ndarray]:
    """Paths that cover (N, 2) thinned pixels, without the short spurs that thinning leaves."""
    paths = []
    pending = [(component, 0.0) for component in _components(_as_set(pixels))]
    while pending:
        component, shortest = pending.pop()
        if len(component) >= shortest:
            path = _path_through(component)
            paths.append(_as_stroke(path))
            pending += [(rest, shortest_branch) for rest in _components(component.keys() - path)]
    return paths


def _as_set(pixels: np.ndarray) -> list[Pixel]:
    return (pixels[:, 0] + 1j * pixels[:, 1]).tolist()


def _as_stroke(path: list[Pixel]) -> np.ndarray:
    return np.array(path).view(float).reshape(-1, 2)


def _components(pixels: Iterable[Pixel]) -> list[dict[Pixel, int]]:
    unseen = set(pixels)
    ordered = sorted(unseen, key=lambda pixel: (pixel.imag, pixel.real))
    return [_walk(start, unseen)[0] for start in ordered if start in unseen]


def _path_through(depths: dict[Pixel, int]) -> list[Pixel]:
    """Walks again from the pixel that the first walk reached last."""
    depths, parents = _walk(max(depths, key=depths.__getitem__), set(depths))
    path = [max(depths, key=depths.__getitem__)]
    while (parent := parents[path[-1]]) != path[-1]:
        path.append(parent)
    return path


def _walk(start: Pixel, unseen: set[Pixel]) -> tuple[dict[Pixel, int], dict[Pixel, Pixel]]:
    """Each connected pixel's depth and parent. Depth first, to follow a ring all round."""
    depths, parents = {}, {}
    stack = [(start, start, 0)]
    while stack:
        pixel, parent, depth = stack.pop()
        if pixel in unseen:
            unseen.remove(pixel)
            depths[pixel], parents[pixel] = depth, parent
            stack += [(near, pixel, depth + 1) for s in _STEPS if (near := pixel + s) in unseen]
    return depths, parents
