"""Simulated views: a labelled picture seen through a moving camera, with objects that move on their own."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from masktrail.core import Box, Size
from masktrail.models.ht_vis.settings import PADDING
from masktrail.motion import Matrix, compose, move_points, warp
from masktrail.motion.affine import bounds
from masktrail.train.data.corpus import Sheet

Random = np.random.Generator


def turning(degrees: float, zoom: float = 1, mirror: bool = False, shear: float = 0) -> NDArray[np.float64]:
    """The linear part (2, 2) of a view. `shear` is in degrees too."""
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    leaning = [[-1 if mirror else 1, math.tan(math.radians(shear))], [0, 1]]
    return zoom * np.array([[cosine, -sine], [sine, cosine]]) @ leaning


def placing(linear: NDArray[np.float64], source: ArrayLike, target: ArrayLike) -> Matrix:
    """The map with this linear part that takes the point `source` to `target`."""
    return np.column_stack([linear, target - linear @ np.asarray(source, float)])


def around(centre: ArrayLike, linear: NDArray[np.float64], shift: ArrayLike, matrix: Matrix) -> Matrix:
    """`matrix`, and then a turn and zoom about `centre` and a shift."""
    return compose(placing(linear, centre, np.add(centre, shift)), matrix)


def spread(random: Random, factor: float) -> float:
    """A factor from 1 / `factor` to `factor`, and mostly near 1."""
    return factor ** random.triangular(-1, 0, 1)


def shoot(sheet: Sheet, matrix: Matrix, size: Size, mirrored_border: bool = False) -> Sheet:
    """The view through `matrix`, which takes the sheet's points to the view's."""
    border = cv2.BORDER_REFLECT if mirrored_border else cv2.BORDER_CONSTANT
    return Sheet(
        warp(sheet.pixels, matrix, size, border=border, fill=PADDING),
        warp(sheet.slots, matrix, size, nearest=True),
    )


def paste(
    view: Sheet, source: Sheet, slot: int, box: Box, matrix: Matrix, as_slot: int, shift: ArrayLike = (0, 0)
) -> None:
    """Draw the object `slot` of `source`, which lies in `box`, over the view and name it `as_slot`.

    With a `shift`, its outline is filled with what lies that far from it in the source.
    """
    x0, y0, x1, y1 = bounds(matrix, np.add(box, (-1, -1, 1, 1)), view.slots.shape)
    if x1 <= x0 or y1 <= y0:
        return
    local, size = np.column_stack([matrix[:, :2], matrix[:, 2] - (x0, y0)]), (y1 - y0, x1 - x0)
    inside = warp(source.slots, local, size, nearest=True) == slot
    filling = placing(local[:, :2], shift, move_points(local, (0, 0)))
    pixels = warp(source.pixels, filling, size, border=cv2.BORDER_REFLECT)
    cover = cv2.GaussianBlur(inside.astype(np.float32), (3, 3), 0.7)
    region = view.pixels[y0:y1, x0:x1]
    region[:] = cv2.blendLinear(pixels, region, cover, 1 - cover)
    view.slots[y0:y1, x0:x1][inside] = as_slot
