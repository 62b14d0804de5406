"""Affine maps of the image plane."""

from typing import Any

import cv2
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


def bounds(matrix: Matrix, box: ArrayLike, size: tuple[int, ...]) -> tuple[int, int, int, int]:
    """The whole pixels of a picture of `size` that a moved box may touch. They may be none."""
    corners = move_points(matrix, np.asarray(box)[[[0, 1], [2, 1], [0, 3], [2, 3]]])
    ends = np.array([np.floor(corners.min(0)), np.ceil(corners.max(0))]).clip(0, size[1::-1])
    return tuple(ends.astype(int).ravel().tolist())


def warp(
    pixels: NDArray[Any],
    matrix: Matrix,
    size: tuple[int, int],
    *,
    nearest: bool = False,
    border: int = cv2.BORDER_CONSTANT,
    fill: ArrayLike = 0,
) -> NDArray[Any]:
    """A picture of `size` (height, width) to which `matrix` has taken `pixels`. What shrinks is averaged."""
    zoom = np.sqrt(abs(np.linalg.det(matrix[:, :2])))
    if zoom < 0.6 and not nearest:
        x0, y0, x1, y1 = bounds(invert(matrix), (0, 0, size[1], size[0]), pixels.shape)
        columns, rows = (x1 - x0) // 2, (y1 - y0) // 2
        if columns and rows:
            half = cv2.resize(pixels[y0 : y0 + 2 * rows, x0 : x0 + 2 * columns], (columns, rows))
            doubled = compose(matrix, np.array([[2.0, 0, x0], [0, 2, y0]]))
            return warp(half, doubled, size, border=border, fill=fill)
    # OpenCV counts from the middle of a pixel.
    centred = np.column_stack([matrix[:, :2], move_points(matrix, (0.5, 0.5)) - 0.5])
    flags = cv2.INTER_NEAREST if nearest else cv2.INTER_LINEAR
    return cv2.warpAffine(pixels, centred, size[::-1], None, flags, border, fill)
