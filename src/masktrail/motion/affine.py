"""Affine maps of the image plane."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Matrix = NDArray[np.float64]
"""(2, 3): the point p goes to `matrix[:, :2] @ p + matrix[:, 2]`."""


def compose(second: Matrix, first: Matrix) -> Matrix:
    """The map that applies `first` and then `second`."""
    return second @ np.vstack([first, (0, 0, 1)])


def invert(matrix: Matrix) -> Matrix:
    """The map that undoes `matrix`."""
    return np.linalg.inv(np.vstack([matrix, (0, 0, 1)]))[:2]


def move_points(matrix: Matrix, points: ArrayLike) -> NDArray[np.float64]:
    """Where points (..., 2) go."""
    return np.asarray(points, np.float64) @ matrix[:, :2].T + matrix[:, 2]


def move_boxes(matrix: Matrix, boxes: ArrayLike) -> NDArray[np.float64]:
    """Where boxes (..., 4) go. The box of the turned corners would swell with each small turn of the camera,
    so this is the box of the ellipse inside."""
    boxes = np.asarray(boxes, np.float64)
    centres = move_points(matrix, (boxes[..., :2] + boxes[..., 2:]) / 2)
    halves = np.sqrt(((boxes[..., 2:] - boxes[..., :2]) / 2) ** 2 @ (matrix[:, :2] ** 2).T)
    return np.concatenate([centres - halves, centres + halves], -1)
