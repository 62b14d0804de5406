"""Corrections to the model's logits, from what is known of one object's shape."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.core import Mask
from masktrail.follow.course import Course
from masktrail.follow.sighting import Sighting
from masktrail.models.sam2 import Window

Logits = NDArray[np.float32]

_WIRY = 0.1
"""An object with lines, such as spokes or ropes, is thinner than this share of its extent."""
_RIDGE_GAIN = 0.5
_SPECK = 0.02


def with_lines(sighting: Sighting, course: Course) -> Sighting:
    """A wiry object's mask gets its faint lines. Its logits do not, as memory would let their noise grow."""
    if not (sighting.found and _is_wiry(course)):
        return sighting
    # A line that is thinner than a cell of the logits shows as a ridge that falls short of zero.
    ridges = cv2.morphologyEx(sighting.logits, cv2.MORPH_TOPHAT, np.ones((3, 3), np.uint8))
    return replace(sighting, mask=sighting.window.mask(sighting.logits + _RIDGE_GAIN * ridges))


def without_specks(logits: Logits, window: Window, course: Course) -> Logits:
    """A stout object loses specks that lie off its course."""
    if _is_wiry(course):
        return logits
    count, labels, stats, middles = cv2.connectedComponentsWithStats((logits > 0).view(np.uint8))
    if count <= 2:
        return logits
    start, stop = np.reshape(window.box, (2, 2))
    distances = course.distances(start + (middles[1:] + 0.5) / logits.shape[::-1] * (stop - start))
    areas = stats[1:, cv2.CC_STAT_AREA]
    specks = np.append(False, (areas < _SPECK * areas.sum()) & (distances > course.leeway))
    return np.where(specks[labels], -logits, logits)


def boldness_for(given: Mask, logits: Logits) -> float:
    """What to add to `logits`, in the frame's pixels, so that their mask has the area of the `given` one.

    People outline tightly or loosely, and the model's own habit would otherwise take over frame by frame.
    """
    return float(np.clip(-np.quantile(logits, max(1 - given.area / logits.size, 0)), -1, 1))


def _is_wiry(course: Course) -> bool:
    return course.thickness < _WIRY * course.extent
