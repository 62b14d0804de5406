"""Areas of boxes (..., 4), as x0, y0, x1, y1. They broadcast, so `a[:, None]` and `b` give all pairs."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def box_area(boxes: ArrayLike) -> NDArray[np.float64]:
    boxes = np.asarray(boxes, np.float64)
    return np.maximum(boxes[..., 2:] - boxes[..., :2], 0).prod(axis=-1)


def shared_area(first: ArrayLike, second: ArrayLike) -> NDArray[np.float64]:
    near, far = np.maximum(first, second)[..., :2], np.minimum(first, second)[..., 2:]
    return box_area(np.concatenate([near, far], axis=-1))


def box_iou(first: ArrayLike, second: ArrayLike) -> NDArray[np.float64]:
    """Intersection over union; 0 if both boxes are empty."""
    shared = shared_area(first, second)
    return shared / np.maximum(box_area(first) + box_area(second) - shared, 1e-12)
