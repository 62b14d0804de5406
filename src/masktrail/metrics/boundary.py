"""The boundary measure F of the DAVIS benchmark (Perazzi et al., 2016)."""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from masktrail.core import Mask

_TOLERANCE = 0.008
"""How far apart two outlines may lie and still agree, as a share of the frame's diagonal."""


def boundary_f(truth: Mask, prediction: Mask) -> float:
    """The harmonic mean of the shares of each outline that lie close to the other; 1 if neither has one."""
    if truth.size != prediction.size:
        raise ValueError(f"masks of sizes {truth.size} and {prediction.size} cannot be compared")
    radius = math.ceil(_TOLERANCE * math.hypot(*truth.size))
    # Rows are spaced so widely that no search reaches from the end of one into the next.
    stride = truth.size[1] + radius + 1
    wanted, drawn = _outline(truth, stride), _outline(prediction, stride)
    if not (wanted.size and drawn.size):
        return float(wanted.size == drawn.size)
    precision, recall = _share_near(drawn, wanted, radius, stride), _share_near(wanted, drawn, radius, stride)
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def _outline(mask: Mask, stride: int) -> NDArray[np.int64]:
    """The pixels that differ from their right, lower or lower-right neighbour, as rising y * stride + x."""
    (height, width), (x0, y0, x1, y1) = mask.size, mask.box
    x0, y0 = max(x0 - 1, 0), max(y0 - 1, 0)
    pixels = mask.crop((x0, y0, min(x1 + 1, width), min(y1 + 1, height)))
    differs = np.zeros_like(pixels)
    differs[:, :-1] = pixels[:, :-1] != pixels[:, 1:]
    differs[:-1] |= pixels[:-1] != pixels[1:]
    differs[:-1, :-1] |= pixels[:-1, :-1] != pixels[1:, 1:]
    rows, columns = np.divmod(np.flatnonzero(differs), pixels.shape[1])
    return (rows + y0) * stride + columns + x0


def _share_near(points: NDArray[np.int64], others: NDArray[np.int64], radius: int, stride: int) -> float:
    """The share of `points` within `radius` of one of `others`.

    This equals DAVIS's dilation by a disk, but searches the disk's rows in the sorted outline, so the cost
    follows the outline's length and not the area.
    """
    others = np.append(others, np.iinfo(np.int64).max)
    far = points
    for starts, widths in _disk_rows(radius, stride):
        left = far + starts
        far = far[(others[others.searchsorted(left)] > left + widths).all(axis=0)]
        if not far.size:
            break
    return 1 - far.size / points.size


@cache
def _disk_rows(radius: int, stride: int) -> list[tuple[NDArray[np.int64], NDArray[np.int64]]]:
    """The offset and width of each row (rows, 1), in rounds. The first three settle most points."""
    rows = np.arange(-radius, radius + 1)
    reach = np.sqrt(radius**2 - rows**2).astype(np.int64)
    rounds = np.select([rows == 0, abs(rows) == round(0.7 * radius)], [0, 1], 2)
    # Small rounds bound the memory for ragged masks in large frames.
    rounds[rounds == 2] += np.arange(np.count_nonzero(rounds == 2)) // 16
    starts = rows * stride - reach
    return [(starts[rounds == each, None], 2 * reach[rounds == each, None]) for each in np.unique(rounds)]
