"""An object's colours. They tell it from others of its kind, which SAM 2.1 by itself is apt to accept."""

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.core import Mask, Picture

_MOST_SAMPLES_ACROSS = 48
_BINS = 6, 12, 12
_LAB_RANGE = np.array([[0, 80, 80], [255, 175, 175]], np.uint8)
_NEW_SHARE = 0.1
_USUAL_LIKENESS, _LOGITS_FOR_LIKENESS = 0.9, 15
_TELLING_AREA = 200
"""The histogram of fewer pixels than this is mostly noise."""
_MOST_DOUBT = 4
"""Colours change with the light, so they can weaken the model's word but not overrule it where it is sure."""


class Appearance:
    """Histograms of the object as it was prompted and as it has been of late."""

    def __init__(self, picture: Picture, mask: Mask) -> None:
        self._histograms = np.tile(_histogram(picture, mask), (2, 1))

    def observe(self, picture: Picture, mask: Mask) -> None:
        self._histograms[1] += _NEW_SHARE * (_histogram(picture, mask) - self._histograms[1])

    def evidence(self, picture: Picture, mask: Mask) -> float:
        """A logit that `mask` shows this object, from the Bhattacharyya coefficient of their colours."""
        likeness = np.sqrt(self._histograms * _histogram(picture, mask)).sum(axis=1).max()
        logit = max(_LOGITS_FOR_LIKENESS * (float(likeness) - _USUAL_LIKENESS), -_MOST_DOUBT)
        return logit * mask.area / (mask.area + _TELLING_AREA)


def _histogram(picture: Picture, mask: Mask) -> NDArray[np.float32]:
    x0, y0, x1, y1 = box = mask.box
    step = 1 + int(np.sqrt(mask.area)) // _MOST_SAMPLES_ACROSS
    pixels = np.ascontiguousarray(picture.pixels[y0:y1:step, x0:x1:step])
    # Nearly all colours lie in the middle of Lab's two colour axes, so the bins are spent there.
    lab = np.clip(cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab), *_LAB_RANGE)
    inside = mask.crop(box)[::step, ::step].astype(np.uint8)
    counts = cv2.calcHist([lab], [0, 1, 2], inside, _BINS, [0, 256, 80, 176, 80, 176]).ravel()
    return counts / max(counts.sum(), 1)
