"""Sums on arrays of boxes (..., 4), and masks that are moved."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from masktrail.core import Box, Frame, Mask, Size
from masktrail.motion import Matrix, compose, invert, move_points

Floats = NDArray[np.float64]


def sides(boxes: Floats) -> Floats:
    """Width and height."""
    return np.maximum(boxes[..., 2:] - boxes[..., :2], 0)


def centres(boxes: Floats) -> Floats:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def box_at(centre: Floats, size: Floats) -> Floats:
    return np.concatenate([centre - size / 2, centre + size / 2], -1)


def common(first: Floats, second: Floats) -> Floats:
    """The part that two boxes share. It has no area if they do not meet."""
    return np.concatenate(
        [np.maximum(first[..., :2], second[..., :2]), np.minimum(first[..., 2:], second[..., 2:])], -1
    )


def frame_box(size: Size) -> Floats:
    return np.array([0, 0, size[1], size[0]], float)


def moved(mask: Mask, matrix: Matrix, size: Size) -> Mask:
    """`mask` taken by `matrix` into a frame of `size`. What leaves that frame is lost."""
    x0, y0, x1, y1 = mask.box
    corners = move_points(matrix, [(x0, y0), (x1, y0), (x0, y1), (x1, y1)])
    start, stop = np.floor(corners.min(0)).clip(0), np.ceil(corners.max(0)).clip(max=size[::-1])
    if not mask.area or (stop <= start).any():
        return Mask.from_crop(np.zeros((1, 1), bool), 0, 0, size)
    local = np.column_stack([matrix[:, :2], move_points(matrix, (x0 + 0.5, y0 + 0.5)) - 0.5 - start])
    extent = (stop - start).astype(int).tolist()
    pixels = cv2.warpAffine(mask.crop().view(np.uint8), local, extent, flags=cv2.INTER_NEAREST)
    return Mask.from_crop(pixels, int(start[0]), int(start[1]), size)


def shifted(matrix: Matrix, shift: ArrayLike) -> Matrix:
    """`matrix`, and then a shift by x and y."""
    return np.column_stack([matrix[:, :2], np.add(matrix[:, 2], shift)])


def around(box: Floats, mask: Mask | None) -> Box:
    """`box` as it is reported: rounded, and grown to hold its mask."""
    tight = mask.box if mask and mask.area else box
    corners = np.concatenate([np.minimum(box, tight)[:2], np.maximum(box, tight)[2:]])
    return tuple(corners.round(2).tolist())


def pose_of(frame: Frame) -> Matrix:
    """The map from the first frame's pixels to this frame's."""
    return np.reshape(frame.camera, (2, 3)) if frame.camera else np.eye(2, 3)


def camera_between(source: Frame, target: Frame) -> Matrix:
    """Where the ground in one frame is in another."""
    return compose(pose_of(target), invert(pose_of(source)))
