"""The weighted F-measure (Margolin et al., CVPR 2014), without a full distance transform.

Errors inside the object are eased by a 7x7 blur, in which a background pixel takes the error of
its nearest object pixel: that needs the nearest pixel only in a thin rim. Errors outside weigh
2 - 0.5 ** (distance / 5): that needs distances only near the object, where the map is not zero.
"""

import numpy as np

from codbench.metrics.kernel import kernel

RADIUS = 3
REACH = 160  # pixels; further out, a weight is within 3e-10 of 2. Twice its square fits 16 bits.
BLOCK = 128  # pixels of a row whose distances are found together, in vector registers

_GAUSSIAN = np.exp(-(np.arange(-RADIUS, RADIUS + 1) ** 2) / (2 * 5**2))
_GAUSSIAN /= _GAUSSIAN.sum()
_RELIEF = 0.5 ** (np.sqrt(np.arange(REACH**2 + 1)) / 5)  # 2 - weight, by squared distance
_RELIEF[[0, -1]] = 0


class Surroundings:
    """What weighted F needs of a mask whose object spans the half-open `rows` and `columns`.

    gaps: (h, w) uint8 distance to the nearest object pixel in the same column, at most REACH,
        for the window within REACH of the object, whose top left pixel is `corner`.
    rim: (N, 4) the row and column of each background pixel that the blur reads, and of the
        object pixel nearest to it.
    """

    def __init__(self, mask: np.ndarray, rows: tuple[int, int], columns: tuple[int, int]) -> None:
        self.mask, self.box = mask, (*rows, *columns)
        top, left = self.corner = max(0, rows[0] - REACH), max(0, columns[0] - REACH)
        bottom = min(mask.shape[0], rows[1] + REACH)
        right = min(mask.shape[1], columns[1] + REACH)
        self.gaps = _column_gaps(mask, top, bottom, left, right)
        self.rim = _rim(self.gaps, top, left, *self.box)

    def weighted_f(self, pred: np.ndarray, counts: np.ndarray, low: int, high: int) -> float:
        """`counts`, `low` and `high` are those of the map's Histograms."""
        area, span = int(counts[1].sum()), high - low
        missed = _eased_error(pred, self.mask, self.rim, high, _GAUSSIAN, *self.box) / span
        relief = _relief(pred, self.gaps, low, _RELIEF, *self.corner)
        spilled = (2 * int(counts[0] @ (np.arange(256) - low)) - relief) / span
        found = max(0.0, area - missed)
        return 2 * found / (area + found + spilled)


@kernel
def _column_gaps(mask: np.ndarray, top: int, bottom: int, left: int, right: int) -> np.ndarray:
    gaps = np.empty((bottom - top, right - left), np.uint8)
    above = np.full(right - left, REACH, np.uint8)
    for y in range(len(gaps)):
        truth, row = mask[top + y, left:right], gaps[y]
        for x in range(len(row)):
            row[x] = np.uint8(0) if truth[x] else min(np.uint8(above[x] + 1), np.uint8(REACH))
        above = row
    for y in range(len(gaps) - 2, -1, -1):
        row, below = gaps[y], gaps[y + 1]
        for x in range(len(row)):
            row[x] = min(row[x], np.uint8(below[x] + 1))
    return gaps


@kernel
def _rim(
    gaps: np.ndarray, corner_y: int, corner_x: int, top: int, bottom: int, left: int, right: int
) -> np.ndarray:
    top, bottom = max(0, top - corner_y - RADIUS), min(len(gaps), bottom - corner_y + RADIUS)
    left, right = max(0, left - corner_x - RADIUS), min(gaps.shape[1], right - corner_x + RADIUS)
    width, margin = right - left, RADIUS + 1  # a corner of the blur may have a nearer pixel 4 off
    padded = np.full(width + 2 * margin, REACH, np.uint8)
    in_rim = np.zeros((bottom - top, (width + 7) // 8 * 8), np.uint8)
    count = 0
    for y in range(top, bottom):
        row, flags = gaps[y, left:right], in_rim[y - top]
        for x in range(width):
            padded[x + margin] = row[x]
        for x in range(width):
            least = padded[x + 1]
            for step in range(2, 2 * margin):
                least = min(least, padded[x + step])
            flags[x] = (least <= RADIUS) & (row[x] > 0)
        for x in range(width):
            count += flags[x]

    rim = np.empty((count, 4), np.int32)
    count = 0
    for y in range(top, bottom):
        flags = in_rim[y - top]
        any_of_eight = flags.view(np.uint64)
        for word in range(len(any_of_eight)):
            if not any_of_eight[word]:
                continue
            for x in range(left + 8 * word, left + 8 * word + 8):
                if flags[x - left]:
                    near_y, near_x = _nearest(gaps, y, x, margin)
                    rim[count, 0], rim[count, 1] = y + corner_y, x + corner_x
                    rim[count, 2], rim[count, 3] = near_y + corner_y, near_x + corner_x
                    count += 1
    return rim


@kernel
def _nearest(gaps: np.ndarray, y: int, x: int, within: int) -> tuple[int, int]:
    """Among equally near object pixels, SciPy takes the leftmost, and then the topmost."""
    least, near_x = np.int64(2 * REACH**2), x
    for column in range(max(0, x - within), min(gaps.shape[1], x + within + 1)):
        gap = np.int64(gaps[y, column])
        squared = gap * gap + (column - x) * (column - x)
        if squared < least:
            least, near_x = squared, column
    gap = np.int64(gaps[y, near_x])
    return int(y - gap if y >= gap and gaps[y - gap, near_x] == 0 else y + gap), near_x


@kernel
def _eased_error(
    pred: np.ndarray,
    mask: np.ndarray,
    rim: np.ndarray,
    high: int,
    gaussian: np.ndarray,
    top: int,
    bottom: int,
    left: int,
    right: int,
) -> float:
    """The sum over the object of the lesser of its error and its blurred error, in grey values."""
    width = right - left
    errors = np.zeros((bottom - top + 2 * RADIUS, width + 2 * RADIUS), np.uint8)
    for y in range(top, bottom):
        values, row = pred[y, left:right], errors[y - top + RADIUS, RADIUS:]
        for x in range(width):
            row[x] = high - values[x]
    for i in range(len(rim)):
        error = high - pred[rim[i, 2], rim[i, 3]]
        errors[rim[i, 0] - top + RADIUS, rim[i, 1] - left + RADIUS] = error

    g0, g1, g2, g3 = gaussian[3], gaussian[2], gaussian[1], gaussian[0]
    down = np.empty(width + 2 * RADIUS)
    total = 0.0
    for y in range(bottom - top):
        for x in range(len(down)):
            down[x] = (
                g0 * np.int32(errors[y + 3, x])
                + g1 * np.int32(errors[y + 2, x] + errors[y + 4, x])
                + g2 * np.int32(errors[y + 1, x] + errors[y + 5, x])
                + g3 * np.int32(errors[y, x] + errors[y + 6, x])
            )
        truth, row = mask[top + y, left:right], errors[y + RADIUS, RADIUS:]
        for x in range(width):
            blurred = (
                g0 * down[x + 3]
                + g1 * (down[x + 2] + down[x + 4])
                + g2 * (down[x + 1] + down[x + 5])
                + g3 * (down[x] + down[x + 6])
            )
            total += min(blurred, np.float64(np.int32(row[x] * truth[x])))
    return total


@kernel
def _relief(
    pred: np.ndarray, gaps: np.ndarray, low: int, relief: np.ndarray, top: int, left: int
) -> float:
    """The sum over the background of the error times (2 - weight), in grey values."""
    width = gaps.shape[1]
    blocks = (width + BLOCK - 1) // BLOCK
    squares = np.full(blocks * BLOCK + 2 * REACH, REACH**2, np.uint16)
    least = np.zeros(blocks * BLOCK, np.uint16)  # squared distances so far; 0 where none is needed
    total = 0.0
    for y in range(len(gaps)):
        values, row = pred[top + y, left : left + width], gaps[y]
        for x in range(width):
            square = np.uint16(row[x] * row[x])
            squares[x + REACH] = square
            least[x] = square if values[x] != np.uint8(low) else np.uint16(0)
        for start in range(0, width, BLOCK):
            if _settle(least, squares, np.uint64(start)):
                for offset in range(min(BLOCK, width - start)):
                    at = np.uint64(start + offset)
                    total += relief[least[at]] * np.int32(values[at] - low)
    return total


@kernel
def _settle(least: np.ndarray, squares: np.ndarray, start: np.uint64) -> bool:
    """Lower a block of `least` by ever further columns. False if it needs no distance at all."""
    most = np.uint16(0)
    for offset in range(BLOCK):
        most = max(most, least[start + np.uint64(offset)])
    step = 1
    while step * step < most:  # else no column further off can be nearer
        before, after = start + np.uint64(REACH - step), start + np.uint64(REACH + step)
        across, most = np.uint16(step * step), np.uint16(0)
        for offset in range(BLOCK):
            x = np.uint64(offset)
            nearer = np.uint16(min(squares[before + x], squares[after + x]) + across)
            least[start + x] = min(least[start + x], nearer)
            most = max(most, least[start + x])
        step += 1
    return bool(most)
