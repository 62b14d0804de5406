"""What an object looks like: a summary of its colours that lasts, and a patch of its pixels that does not."""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.core import Mask
from masktrail.detect.geometry import Floats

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
    """A small copy of an object. Its top-left corner was at `corner`, and each pixel covers `step` of the
    frame's. `inside` is 1 on the object and just around it."""

    pixels: NDArray[np.uint8]
    inside: NDArray[np.uint8]
    corner: Floats
    step: float

    @classmethod
    def cut(cls, pixels: NDArray[np.uint8], mask: Mask) -> "Patch":
        x0, y0, x1, y1 = mask.box
        step = max(np.sqrt((x1 - x0) * (y1 - y0)) / _PATCH_SIDE, 1.0)
        size = np.ceil(np.array([x1 - x0, y1 - y0]) / step).astype(int) + 2
        corner = np.array([x0, y0]) - step
        inside = _sample(np.pad(mask.crop(), 1).astype(np.uint8) * 255, np.full(2, 1 - step), step, size)
        inside = cv2.dilate((inside > 0).astype(np.uint8), None)
        return cls(_sample(pixels, corner, step, size), inside, corner, float(step))

    def find(self, pixels: NDArray[np.uint8], shift: Floats, reach: float) -> tuple[Floats, float]:
        """How far the patch has moved, within `reach` of `shift`, and how much it has changed.

        The change is the difference that is left, over the patch's own contrast: near 1 for something else.
        """
        steps = int(np.ceil(reach / self.step))
        start = (np.rint(shift / self.step) - steps) * self.step
        region = _sample(pixels, self.corner + start, self.step, np.add(self.inside.shape[::-1], 2 * steps))
        count = 3 * max(cv2.countNonZero(self.inside), 1)
        errors = cv2.matchTemplate(region, self.pixels, cv2.TM_SQDIFF, mask=self.inside).clip(0) / count
        contrast = np.square(cv2.meanStdDev(self.pixels, mask=self.inside)[1]).mean() + _NOISE**2
        # Of look-alikes in a row, the one nearest to the expected place wins.
        away = np.square(np.linspace(-1, 1, 2 * steps + 1))
        row, column = np.divmod((errors + 0.15 * contrast * (away + away[:, None])).argmin(), len(away))
        place = np.array([_lowest(errors[row], column), _lowest(errors[:, column], row)])
        return start + place * self.step, float(np.sqrt(errors[row, column] / contrast))


def _sample(
    pixels: NDArray[np.uint8], corner: Floats, step: float, size: NDArray[np.int_]
) -> NDArray[np.uint8]:
    """`size` (columns, rows) pixels from `corner` on, each the mean of four samples if it covers more."""
    fine = 2 if step > 1.5 else 1
    x, y = corner + (step / fine - 1) / 2
    matrix = np.array([[step / fine, 0, x], [0, step / fine, y]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    sampled = cv2.warpAffine(pixels, matrix, (fine * size).tolist(), None, flags, cv2.BORDER_REPLICATE)
    return cv2.resize(sampled, size.tolist())


def _lowest(values: NDArray[np.float32], index: int) -> float:
    """The bottom of the parabola through a value and its neighbours."""
    if not 0 < index < len(values) - 1:
        return index
    before, here, after = values[index - 1 : index + 2].tolist()
    return index + min(max((before - after) / (2 * max(before - 2 * here + after, 1e-6)), -0.5), 0.5)
