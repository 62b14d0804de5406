"""An object's colours. They tell it from others of its kind, which SAM 2.1 by itself is apt to accept."""

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.core import Mask, Picture
from masktrail.follow.shapes import sample_points

_MOST_SAMPLES = 1600
_BINS = 6, 12, 12
_LAB_RANGE = np.array([[0, 80, 80], [255, 175, 175]], np.uint8)
_NEW_SHARE = 0.1
_USUAL_LIKENESS, _LOGITS_FOR_LIKENESS = 0.9, 15
_TELLING_AREA = 200
"""The histogram of fewer pixels than this is mostly noise."""
_MOST_DOUBT = 4
"""Colours change with the light, so they can weaken the model's word but not overrule it where it is sure."""

Pixels = NDArray[np.uint8]


class Appearance:
    """Histograms of the object as it was prompted, as that would look in this light, and as of late."""

    def __init__(self, picture: Picture, mask: Mask) -> None:
        self._prompted, self._gain = _sample(picture, mask), np.ones(3)
        self._histograms = np.tile(_histogram(self._prompted), (3, 1))

    def observe(self, picture: Picture, mask: Mask) -> None:
        self._histograms[2] += _NEW_SHARE * (_histogram(_sample(picture, mask)) - self._histograms[2])

    def relight(self, gain: NDArray[np.float64]) -> None:
        """The light has multiplied red, green and blue by `gain`."""
        if (gain != 1).any():
            self._gain = self._gain * gain
            self._histograms[1] = _histogram((self._prompted * self._gain).clip(0, 255).astype(np.uint8))

    def evidence(self, picture: Picture, mask: Mask) -> float:
        """A logit that `mask` shows this object, from the Bhattacharyya coefficient of their colours."""
        likeness = np.sqrt(self._histograms * _histogram(_sample(picture, mask))).sum(axis=1).max()
        logit = max(_LOGITS_FOR_LIKENESS * (float(likeness) - _USUAL_LIKENESS), -_MOST_DOUBT)
        return logit * mask.area / (mask.area + _TELLING_AREA)


def _sample(picture: Picture, mask: Mask) -> Pixels:
    """RGB (1, pixels, 3) from all over the mask."""
    x, y = sample_points(mask, min(mask.area, _MOST_SAMPLES)).astype(int).T
    return picture.pixels[y, x][None]


def _histogram(pixels: Pixels) -> NDArray[np.float32]:
    # Nearly all colours lie in the middle of Lab's two colour axes, so the bins are spent there.
    lab = np.clip(cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab), *_LAB_RANGE)
    return cv2.calcHist([lab], [0, 1, 2], None, _BINS, [0, 256, 80, 176, 80, 176]).ravel() / pixels.shape[1]
