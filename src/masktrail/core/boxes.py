"""Sums on boxes (..., 4), as x0, y0, x1, y1. They broadcast, so `a[:, None]` and `b` give all pairs."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from masktrail.core.frame import Size

Floats = NDArray[np.float64]


def sides(boxes: Floats) -> Floats:
    """Width and height."""
    return np.maximum(boxes[..., 2:] - boxes[..., :2], 0)


def centres(boxes: Floats) -> Floats:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def box_at(centre: Floats, size: Floats) -> Floats:
    return np.concatenate([centre - size / 2, centre + size / 2], -1)


def common(first: ArrayLike, second: ArrayLike) -> Floats:
    """The part that two boxes share. It has no area if they do not meet."""
    return np.concatenate([np.maximum(first, second)[..., :2], np.minimum(first, second)[..., 2:]], -1)


def frame_box(size: Size) -> Floats:
    return np.array([0, 0, size[1], size[0]], float)


def box_area(boxes: ArrayLike) -> Floats:
    return sides(np.asarray(boxes, np.float64)).prod(axis=-1)


def shared_area(first: ArrayLike, second: ArrayLike) -> Floats:
    return box_area(common(first, second))


def box_iou(first: ArrayLike, second: ArrayLike) -> Floats:
    """Intersection over union; 0 if both boxes are empty."""
    shared = shared_area(first, second)
    return shared / np.maximum(box_area(first) + box_area(second) - shared, 1e-12)
