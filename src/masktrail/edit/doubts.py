"""The frames in which an object deserves a look."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from masktrail.core import Size
from masktrail.core.boxes import box_area

_LOW_SHARE = 0.75
"""A score under this share of the object's median is doubtful. Models differ too much for one threshold."""
_LEAP = 1.4
"""A box's diagonal does not change by this factor from one frame to the next."""
_BORDER, _LEAVING = 0.01, 0.7
_SAME_DOUBT = 5
"""Doubts that lie no more than this many frames apart are one, which begins at the first."""


class Doubt(NamedTuple):
    frame: int
    id: int
    reason: str


def doubts_of(
    id_: int,
    course: NDArray[np.float64],
    anchors: Sequence[int],
    stored: NDArray[np.int64],
    stride: int,
    size: Size,
) -> list[Doubt]:
    """`course` and `stride` are as the run gives them, and `stored` is its frames. No anchor is in doubt."""
    frames, scores, boxes = course[:, 0].astype(np.int64), course[:, 1], course[:, 2:]
    # For each frame of the object, the stored frames beside it, or else that frame itself.
    places = stored.searchsorted(frames)
    beside = (stored[(places + side).clip(0, len(stored) - 1)] for side in (-1, 1))
    before, after = (np.where(np.abs(others - frames) <= stride, others, frames) for others in beside)
    # At the border it is no surprise if an object grows or shrinks, or goes once it has shrunk.
    inside = np.abs(boxes / (size[::-1] * 2) - 0.5).max(axis=1) < 0.5 - _BORDER
    leaving = ~inside & (box_area(boxes) < _LEAVING * np.median(box_area(boxes)))
    goes_on = (after[:-1] == frames[1:]) & inside[:-1] & inside[1:]
    # Two pixels more a side, as those of a tiny object come and go.
    sizes = np.hypot(*(boxes[:, 2:] - boxes[:, :2] + 2).T)
    jerks = np.hypot(*np.diff(boxes[:, :2] + boxes[:, 2:], 2, axis=0).T) / 2
    reasons = {
        "has a low score": frames[scores < _LOW_SHARE * np.median(scores)],
        "jumps": frames[2:][goes_on[1:] & goes_on[:-1] & (jerks > sizes[2:] / 2)],
        "changes size at once": frames[1:][goes_on & (np.abs(np.diff(np.log(sizes))) > np.log(_LEAP))],
        "is back": frames[1:][~np.isin(before[1:], frames)],
        "is lost": np.setdiff1d(after[~leaving & ~np.isin(frames, anchors)], frames),
    }
    gravest = {index: reason for reason, indices in reasons.items() for index in indices.tolist()}
    indices = np.setdiff1d(np.fromiter(gravest, np.int64), anchors)
    firsts = indices[np.diff(indices, prepend=-_SAME_DOUBT - 1) > _SAME_DOUBT]
    return [Doubt(index, id_, gravest[index]) for index in firsts.tolist()]
