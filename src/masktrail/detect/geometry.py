"""Sums on arrays of boxes (..., 4), and masks that are moved."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from masktrail.core import Box, Frame, Mask, Size
from masktrail.motion import Matrix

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


def moved(mask: Mask, shift: ArrayLike, size: Size) -> Mask:
    """`mask` shifted by x and y, to the nearest pixel, in a frame of `size`. What leaves it is lost."""
    x, y = (np.rint(shift).astype(int) + mask.box[:2]).tolist()
    crop = mask.crop()[max(-y, 0) : max(size[0] - y, 0), max(-x, 0) : max(size[1] - x, 0)]
    return Mask.from_crop(crop, max(x, 0), max(y, 0), size)


def around(box: Floats, mask: Mask | None) -> Box:
    """`box` as it is reported: rounded, and grown to hold its mask."""
    tight = mask.box if mask and mask.area else box
    corners = np.concatenate([np.minimum(box, tight)[:2], np.maximum(box, tight)[2:]])
    return tuple(corners.round(2).tolist())


def pose_of(frame: Frame) -> Matrix:
    """The map from the first frame's pixels to this frame's."""
    return np.reshape(frame.camera, (2, 3)) if frame.camera else np.eye(2, 3)
