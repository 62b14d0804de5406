"""The motion of the whole picture from one frame to the next."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.motion.affine import Matrix, compose, invert, move_points

_SIDE = 400
"""The long side of the grey thumbnail that all the work is done on. Lengths below are in its pixels."""
_CELLS = 11
_FAINTEST_CORNER = 2e-4
_TOLERANCE = 0.7
_FEWEST_POINTS = 10
_FEATURE_SIDE = 21
_FLOW = {
    "winSize": (15, 15),
    "maxLevel": 3,
    "criteria": (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.02),
}

Grey = NDArray[np.uint8]


@dataclass
class _Anchor:
    """An earlier frame to measure against. Errors add up only when it is replaced, not with every frame."""

    grey: Grey
    corners: NDArray[np.float32]
    to_latest: Matrix
    most_agreeing: int = 0
    age: int = 0


class CameraMotion:
    """Follows one video. After each `step`, `cut` says whether the frame seemed to start a new scene."""

    def __init__(self) -> None:
        self.cut = False
        self._size: tuple[int, ...] = ()
        self._previous: Grey = np.empty((0, 0), np.uint8)
        self._anchor: _Anchor | None = None
        self._last_motion: Matrix | None = None

    def step(self, pixels: NDArray[np.uint8]) -> Matrix:
        """The turn, zoom and shift that take the previous frame's coordinates to those of RGB `pixels`.

        It is the identity for the first frame, and wherever no one motion explains the picture.
        """
        grey, to_thumbnail = _thumbnail(pixels)
        previous, self._previous = self._previous, grey
        size, self._size = self._size, pixels.shape
        last_motion, self._last_motion = self._last_motion, None
        if size != pixels.shape:
            self.cut, self._anchor = bool(size), None
            return np.eye(2, 3)
        anchor, self._anchor = self._anchor, None
        found = _measure(anchor, grey) if anchor else None
        if anchor is None or found is None:
            anchor = _Anchor(previous, _corners(previous), np.eye(2, 3))
            found = _measure(anchor, grey)
        if found is None and last_motion is not None:
            # A turn that is too fast to follow from rest is likely to have gone on as it was.
            found = _measure(anchor, grey, last_motion)
        if found is None and (guess := _matched(previous, grey)) is not None:
            found = _measure(anchor, grey, guess)
        self.cut = found is None and _unrelated(previous, grey)
        if found is None:
            return np.eye(2, 3)
        to_now, agreeing = found
        motion = self._last_motion = compose(to_now, invert(anchor.to_latest))
        anchor.to_latest, anchor.most_agreeing = to_now, max(agreeing, anchor.most_agreeing)
        anchor.age += 1
        travel = np.abs(move_points(to_now, anchor.corners) - anchor.corners).max()
        if travel < 4 and agreeing > 0.8 * anchor.most_agreeing:
            self._anchor = anchor
        return compose(invert(to_thumbnail), compose(motion, to_thumbnail))

    def state(self) -> dict[str, Any]:
        """What `restore` needs besides pixels, ready for JSON."""
        anchor, state = self._anchor, dict[str, Any]()
        if self._last_motion is not None:
            state["last"] = self._last_motion.tolist()
        if anchor:
            state |= {
                "age": anchor.age,
                "to_latest": anchor.to_latest.tolist(),
                "agreeing": anchor.most_agreeing,
            }
        return state

    def restore(self, state: dict[str, Any], earlier: Callable[[int], NDArray[np.uint8]]) -> None:
        """Go on from a `state`. `earlier(n)` gives the frame n steps before the one it was taken at."""
        self.step(earlier(0))
        self._last_motion = np.array(state["last"]) if "last" in state else None
        if "age" in state:
            grey, _ = _thumbnail(earlier(state["age"]))
            to_latest = np.array(state["to_latest"])
            self._anchor = _Anchor(grey, _corners(grey), to_latest, state["agreeing"], state["age"])


def _thumbnail(pixels: NDArray[np.uint8]) -> tuple[Grey, Matrix]:
    """A small grey copy, and the map to OpenCV's coordinates in it, which are those of pixels' centres."""
    height, width = pixels.shape[:2]
    scale = min(1, _SIDE / max(height, width))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    # Two bilinear steps average 16 pixels each, which is enough against aliasing and far faster than all.
    if scale < 0.4:
        pixels = cv2.resize(pixels, (2 * size[0], 2 * size[1]))
    grey = cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), size)
    return grey, np.array([[size[0] / width, 0, -0.5], [0, size[1] / height, -0.5]])


def _corners(grey: Grey) -> NDArray[np.float32]:
    """The best corner of each cell. One vote a cell keeps sharp captions and busy objects from outvoting."""
    margin = 4
    high, wide = (np.array(grey.shape) - 2 * margin) // _CELLS
    if min(high, wide) < 2:
        return np.empty((0, 2), np.float32)
    strength = cv2.cornerMinEigenVal(grey, 5)[margin:, margin:][: high * _CELLS, : wide * _CELLS]
    cells = strength.reshape(_CELLS, high, _CELLS, wide).swapaxes(1, 2).reshape(_CELLS**2, -1)
    rows, columns = np.divmod(np.arange(_CELLS**2), _CELLS)
    y, x = np.divmod(cells.argmax(1), wide)
    corners = np.stack([columns * wide + x, rows * high + y], 1) + margin
    return corners[cells.max(1) > _FAINTEST_CORNER].astype(np.float32)


def _measure(anchor: _Anchor, grey: Grey, guess: Matrix | None = None) -> tuple[Matrix, int] | None:
    """The map from the anchor to `grey` and how many corners agree with it, if it can be trusted."""
    if len(anchor.corners) < _FEWEST_POINTS:
        return None
    start, corners = anchor.grey, anchor.corners
    if guess is not None:
        start = cv2.warpAffine(start, guess, start.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        corners = move_points(guess, corners).astype(np.float32)
    moved, followed, _ = cv2.calcOpticalFlowPyrLK(start, grey, corners, None, **_FLOW)
    before, after = anchor.corners[followed[:, 0] > 0], moved[followed[:, 0] > 0]
    if len(before) < _FEWEST_POINTS:
        return None
    # OpenCV seeds this sampling afresh for each call, so equal frames give equal results.
    matrix, agree = cv2.estimateAffinePartial2D(before, after, ransacReprojThreshold=_TOLERANCE, maxIters=200)
    if matrix is None or not 0.6 < np.linalg.det(matrix[:, :2]) < 1.6:
        return None
    agreeing = before[agree[:, 0] > 0]
    if len(agreeing) < max(_FEWEST_POINTS, 0.3 * len(anchor.corners)):
        return None
    # The ground reaches across the picture. An object on calm water or in the sky does not.
    if cv2.contourArea(cv2.convexHull(agreeing)) < 0.25 * grey.size:
        return None
    return matrix, len(agreeing)


def _matched(before: Grey, after: Grey) -> Matrix | None:
    """A rough map from features that look the same however far they have turned or moved."""
    if min(after.shape) < 3 * _FEATURE_SIDE:
        return None
    finder = cv2.ORB_create(
        250, nlevels=2, edgeThreshold=_FEATURE_SIDE, patchSize=_FEATURE_SIDE, fastThreshold=12
    )
    (starts, first), (ends, second) = (finder.detectAndCompute(grey, None) for grey in (before, after))
    if min(len(starts), len(ends)) < _FEWEST_POINTS:
        return None
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(first, second)
    pairs = np.array([(starts[item.queryIdx].pt, ends[item.trainIdx].pt) for item in matches], np.float32)
    if len(pairs) < _FEWEST_POINTS:
        return None
    matrix, agree = cv2.estimateAffinePartial2D(pairs[:, 0].copy(), pairs[:, 1].copy(), maxIters=500)
    return matrix if matrix is not None and agree.sum() >= _FEWEST_POINTS else None


def _unrelated(before: Grey, after: Grey) -> bool:
    """Whether the coarse layout changed, which waves, noise and a change of exposure leave alone."""
    first, second = (
        cv2.resize(grey, (16, 12), interpolation=cv2.INTER_AREA).ravel().astype(float)
        for grey in (before, after)
    )
    if np.abs(first - second).mean() < 12:
        return False
    first, second = first - first.mean(), second - second.mean()
    return bool(first @ second <= 0.5 * np.linalg.norm(first) * np.linalg.norm(second))
