"""An object's last masks, in windows that travel with it.

The windows move at the object's latest velocity, so a steady object stands still in them. The module then
has only to learn how the next mask differs from that, at whatever size and speed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.core import Mask
from masktrail.models.shape_motion.settings import HISTORY

_MARGIN = 0.35


@dataclass(frozen=True, eq=False)
class History:
    """`masks` are consecutive, oldest first. `corner` and `extent` (x, y) place the next frame's window."""

    masks: Sequence[Mask]
    velocity: NDArray[np.float64]
    corner: NDArray[np.float64]
    extent: NDArray[np.float64]

    @classmethod
    def of(cls, masks: Sequence[Mask]) -> Self:
        """From two or more masks with pixels."""
        velocity, corners = centroid(masks[-1]) - centroid(masks[-2]), np.reshape(masks[-1].box, (2, 2))
        sides = corners[1] - corners[0]
        margin = _MARGIN * np.sqrt(sides.prod()) + 2
        return cls(masks[-HISTORY:], velocity, corners[0] + velocity - margin, sides + 2 * margin)

    def planes(self, side: int) -> NDArray[np.float32]:
        """The module's input (HISTORY, 4, side, side). A short history repeats its oldest mask."""
        steps = [self.plane(self.masks[-age], age, side) for age in range(len(self.masks), 0, -1)]
        return np.stack([steps[0]] * (HISTORY - len(steps)) + steps)

    def plane(self, mask: Mask, age: int, side: int) -> NDArray[np.float32]:
        """The window `age` frames before the next (4, side, side): the mask, the frame and the velocity."""
        corner = self.corner - age * self.velocity
        planes = np.empty((4, side, side), np.float32)
        planes[0] = _resampled(mask, corner, self.extent, side)
        x, y = corner[:, None] + (np.arange(side) + 0.5) / side * self.extent[:, None]
        planes[1] = np.outer((y >= 0) & (y < mask.size[0]), (x >= 0) & (x < mask.size[1]))
        planes[2:] = np.tanh(4 * self.velocity / self.extent)[:, None, None]
        return planes

    def placed(
        self, chances: NDArray[np.float32], box: Sequence[float], size: Sequence[int]
    ) -> NDArray[np.float32]:
        """A map of the next window, resampled to `size` (rows, columns) over a `box` of the frame."""
        corners = np.reshape(box, (2, 2))
        step = (corners[1] - corners[0]) / size[::-1] * chances.shape[::-1] / self.extent
        start = (corners[0] - self.corner) * chances.shape[::-1] / self.extent
        return _sampled(chances, start, step, size)


def centroid(mask: Mask) -> NDArray[np.float64]:
    """x and y."""
    moments = cv2.moments(mask.crop().view(np.uint8), True)
    return np.array([moments["m10"], moments["m01"]]) / moments["m00"] + mask.box[:2] + 0.5


def _resampled(
    mask: Mask, corner: NDArray[np.float64], extent: NDArray[np.float64], side: int
) -> NDArray[np.float32]:
    if not mask.area:
        return np.zeros((side, side), np.float32)
    return _sampled(mask.crop().astype(np.float32), corner - mask.box[:2], extent / side, (side, side))


def _sampled(
    values: NDArray[np.float32], start: NDArray[np.float64], step: NDArray[np.float64], size: Sequence[int]
) -> NDArray[np.float32]:
    """The means of cells of `step` (x, y) from `start`, with 0 outside `values`."""
    fine = np.ceil(step).clip(1, 8).astype(int)
    matrix = np.column_stack([np.diag(step / fine), start + step / fine / 2 - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    cells = cv2.warpAffine(values, matrix, (fine * size[::-1]).tolist(), None, flags)
    return cv2.resize(cells, (size[1], size[0]), interpolation=cv2.INTER_AREA)
