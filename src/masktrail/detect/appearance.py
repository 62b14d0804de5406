"""What an object looks like: a summary of its colours that lasts, and a patch of its pixels that does not."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.core import Mask
from masktrail.core.boxes import Floats
from masktrail.motion import Matrix, move_points

_BANDS, _SAMPLES = 3, (12, 24)
_COLOUR_STEP = np.array([40, 14, 14], np.float32)
"""The spacing of the palette in OpenCV's Lab. Light changes more than hue does, so it counts for less."""
_PALETTE = np.array(list(product(np.arange(0.4, 6), (-1, 0, 1), (-1, 0, 1))), np.float32)
_PATCH_SIDE = 28
_NOISE = 8.0
"""Levels of contrast that any patch is credited with, so that noise on a plain one is no change."""


def colours(pixels: NDArray[np.uint8], mask: Mask) -> NDArray[np.float32]:
    """Soft histograms of the top, middle and bottom of a mask, as roots: their cosine is Bhattacharyya's."""
    x0, y0, x1, y1 = mask.box
    lab = cv2.cvtColor(cv2.resize(pixels[y0:y1, x0:x1], _SAMPLES), cv2.COLOR_RGB2Lab)
    # Samples on the outline are partly background.
    weights = cv2.resize(mask.crop().astype(np.float32), _SAMPLES, interpolation=cv2.INTER_AREA) ** 4 + 1e-6
    samples = ((lab - np.array([0, 128, 128], np.float32)) / _COLOUR_STEP).clip(-1.5, (6, 1.5, 1.5))
    shares = np.exp(-2 * np.square(samples[..., None, :] - _PALETTE).sum(-1))
    bands = (shares * (weights / shares.sum(-1))[..., None]).reshape(_BANDS, -1, len(_PALETTE)).sum(1)
    return np.sqrt(bands / bands.sum(1, keepdims=True) / _BANDS).ravel().astype(np.float32)


@dataclass(frozen=True, eq=False)
class Patch:
    """A small copy of an object. `inside` is 1 on the object and just around it.

    Its top-left corner was at `corner`, and each pixel covers `step` of the frame's.
    """

    pixels: NDArray[np.uint8]
    inside: NDArray[np.uint8]
    corner: Floats
    step: float

    @classmethod
    def cut(cls, pixels: NDArray[np.uint8], mask: Mask) -> "Patch":
        x0, y0, x1, y1 = mask.box
        step = max(float(np.sqrt((x1 - x0) * (y1 - y0))) / _PATCH_SIDE, 1.0)
        size = np.ceil(np.array([x1 - x0, y1 - y0]) / step).astype(int) + 2
        corner, axes = np.array([x0, y0]) - step, step * np.eye(2)
        inside = _sample(
            mask.crop().astype(np.uint8) * 255, corner - (x0, y0), axes, size, cv2.BORDER_CONSTANT
        )
        inside = cv2.dilate((inside > 0).astype(np.uint8), None)
        return cls(_sample(pixels, corner, axes, size), inside, corner, step)

    @cached_property
    def _hull(self) -> Floats:
        points = cv2.findNonZero(self.inside)
        return np.zeros((1, 2)) if points is None else cv2.convexHull(points).reshape(-1, 2).astype(float)

    @cached_property
    def _contrast(self) -> float:
        return np.square(cv2.meanStdDev(self.pixels, mask=self.inside)[1]).mean() + _NOISE**2

    def extent(self, turn: Floats) -> Floats:
        """The width and height of the object once a matrix (2, 2) has turned it, in the patch's pixels."""
        return np.ptp(self._hull @ turn.T, 0) + 1

    def find(self, pixels: NDArray[np.uint8], expected: Matrix, reach: float) -> tuple[Floats, float]:
        """How far the patch is from where `expected` puts it, up to `reach`, and how much it has changed.

        The change is the difference that is left, over the patch's own contrast: near 1 for something else.
        """
        steps, axes = int(np.ceil(reach / self.step)), self.step * expected[:, :2]
        corner = move_points(expected, self.corner)
        # Whole pixels away from where it was cut, the patch is not blurred by resampling.
        start = self.corner + np.rint(corner - self.corner) - axes @ (steps, steps)
        region = _sample(pixels, start, axes, np.add(self.inside.shape[::-1], 2 * steps))
        count = 3 * max(cv2.countNonZero(self.inside), 1)
        errors = cv2.matchTemplate(region, self.pixels, cv2.TM_SQDIFF, mask=self.inside).clip(0) / count
        contrast = self._contrast
        # Of look-alikes in a row, the one nearest to the expected place wins.
        away = np.square(np.linspace(-1, 1, 2 * steps + 1))
        row, column = np.divmod((errors + 0.15 * contrast * (away + away[:, None])).argmin(), len(away))
        place = _lowest(errors[row], column), _lowest(errors[:, column], row)
        return start + axes @ place - corner, float(np.sqrt(errors[row, column] / contrast))


def _sample(
    pixels: NDArray[np.uint8],
    corner: Floats,
    axes: Floats,
    size: NDArray[np.int_],
    border: int = cv2.BORDER_REPLICATE,
) -> NDArray[np.uint8]:
    """`size` (columns, rows) steps along the columns of `axes`. A long step is the mean of four samples."""
    fine = 2 if np.abs(axes).max() > 1.5 else 1
    matrix = np.column_stack([axes / fine, corner + axes.sum(1) / fine / 2 - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.resize(
        cv2.warpAffine(pixels, matrix, (fine * size).tolist(), None, flags, border), size.tolist()
    )


def _lowest(values: NDArray[np.float32], index: int) -> float:
    """The bottom of the parabola through a value and its neighbours."""
    if not 0 < index < len(values) - 1:
        return index
    before, here, after = values[index - 1 : index + 2].tolist()
    return index + min(max((before - after) / (2 * max(before - 2 * here + after, 1e-6)), -0.5), 0.5)
