"""Measures of a mask's shape."""

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.core import Mask


def sample_points(mask: Mask, count: int) -> NDArray[np.float64]:
    """The middles (points, 2), x and y, of `count` pixels spread evenly over a mask with pixels."""
    starts, ends = mask.edges[::2], np.cumsum(mask.edges[1::2] - mask.edges[::2])
    # Multiples of the golden ratio do not fall in step with the mask's columns, as equal steps would.
    ranks = (np.arange(count) * 0.6180339887 % 1 * ends[-1]).astype(int)
    runs = np.searchsorted(ends, ranks, "right")
    offsets = starts[runs] + ranks - np.concatenate([[0], ends])[runs]
    return np.column_stack(np.divmod(offsets, mask.size[0])) + 0.5


def covered(mask: Mask, points: NDArray[np.float64]) -> float:
    """The share of `points` that lie on the mask."""
    inside = ((points >= 0) & (points < mask.size[::-1])).all(1)
    x, y = points.astype(int).T
    return float(np.mean(inside * (np.searchsorted(mask.edges, x * mask.size[0] + y, "right") % 2)))


def centroid(mask: Mask) -> NDArray[np.float64]:
    moments = cv2.moments(mask.crop().view(np.uint8))
    return np.array([moments["m10"], moments["m01"]]) / moments["m00"] + mask.box[:2] + 0.5


def heart(mask: Mask) -> NDArray[np.float64]:
    """The x and y of the pixel that lies deepest in the mask."""
    depth = cv2.distanceTransform(np.pad(mask.crop(), 1).view(np.uint8), cv2.DIST_L2, 3)
    return np.add(cv2.minMaxLoc(depth)[3], mask.box[:2]) - 0.5


def main_parts(mask: Mask) -> list[Mask]:
    """The connected parts, without specks."""
    if not mask.area:
        return []
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.crop().view(np.uint8))
    areas, (x0, y0) = stats[1:, cv2.CC_STAT_AREA], mask.box[:2]
    return [
        Mask.from_crop(labels == 1 + i, x0, y0, mask.size) for i in np.flatnonzero(areas > areas.max() / 5)
    ]
