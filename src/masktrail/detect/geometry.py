"""Masks and boxes that are moved from one frame to another."""

import numpy as np
from numpy.typing import ArrayLike

from masktrail.core import Box, Frame, Mask, Size
from masktrail.core.boxes import Floats
from masktrail.motion import Matrix, compose, invert, move_points, warp
from masktrail.motion.affine import bounds


def moved(mask: Mask, matrix: Matrix, size: Size) -> Mask:
    """`mask` taken by `matrix` into a frame of `size`. What leaves that frame is lost."""
    box = mask.box
    x0, y0, x1, y1 = bounds(matrix, box, size)
    if not mask.area or x1 <= x0 or y1 <= y0:
        return Mask.from_crop(np.zeros((1, 1), bool), 0, 0, size)
    local = np.column_stack([matrix[:, :2], move_points(matrix, box[:2]) - (x0, y0)])
    return Mask.from_crop(
        warp(mask.crop().view(np.uint8), local, (y1 - y0, x1 - x0), nearest=True), x0, y0, size
    )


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
