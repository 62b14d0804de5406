"""Where an object is expected next, and in what shape, from the camera's motion and its own."""

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.core import Box, Mask
from masktrail.follow.framing import thickness_of
from masktrail.follow.shapes import centroid, heart, sample_points
from masktrail.motion.affine import Matrix, compose, invert, move_boxes, move_points

_NEW_VELOCITY = 0.6
_COASTING = 0.98
_LONGEST_DRIFT = 240
"""After this many frames a course stops moving with the camera, whose zoom would add up without end."""
_SHRINK = 0.05
_NEW_SPREAD = 0.25
_LEAST_LEEWAY, _LEEWAY_IN_SPREADS, _LEEWAY_GROWTH = 0.05, 2, 0.15
_LEAST_SWELLING, _SWELLING_IN_FLUX = 1.08, 2.5
_STRAY = 0.12
"""The share of the object's area that may lie beyond the leeway."""
_SAMPLES, _MOST_MAP_SIDE = 400, 384


class Course:
    """The last mask that was observed, moving at a steady speed over the ground.

    Its `box` grows with the object at once and shrinks slowly, so that a part which is hidden for a moment is
    still in the window when it shows again.
    """

    unseen: int
    """The steps that have passed since the object was last seen."""
    _frames: int
    _adrift: int
    """The frames of the video since then, and since the course was last corrected."""
    _moved: Matrix
    _within: NDArray[np.float32] | None

    def __init__(self, mask: Mask) -> None:
        self._box = np.array(mask.box, float).reshape(2, 2)
        self.velocity, self._fresh = np.zeros(2), True
        self.area = float(mask.area)
        """About the largest that the mask has lately been."""
        self._stoutness = thickness_of(mask) / self.extent
        # How far the mask usually strays from the expected shape, and by what share its area usually changes.
        self._spread, self._flux = 0.1 * self.extent, 0.04
        self._start_from(mask)

    @property
    def box(self) -> Box:
        return tuple(self._box.ravel().tolist())

    @property
    def expected(self) -> Box:
        """The box of the last mask, moved on. `box` is this with room for parts that may show again."""
        return tuple(move_boxes(self._moved, self.mask.box).tolist())

    @property
    def extent(self) -> float:
        """The side of a square as large as the box."""
        return float(np.sqrt(np.diff(self._box, axis=0).prod()))

    @property
    def thickness(self) -> float:
        """The prompted mask's, scaled. Later masks are no guide: doubt frays them, and thin parts fade."""
        return self._stoutness * self.extent

    @property
    def leeway(self) -> float:
        """How far from the expected shape a pixel may lie unremarked. A dancer has more than a car."""
        leeway = 1 + _LEAST_LEEWAY * self.extent + _LEEWAY_IN_SPREADS * self._spread
        return leeway * (1 + _LEEWAY_GROWTH * min(max(self.unseen - 1, 0), abs(self._adrift) + 2))

    @property
    def most_area(self) -> float:
        """How large the mask may be unremarked. That too depends on how much it has changed so far."""
        return self.area * (_LEAST_SWELLING + _SWELLING_IN_FLUX * self._flux * np.sqrt(max(self.unseen, 1)))

    def points(self, count: int = _SAMPLES) -> NDArray[np.float64]:
        """Points spread over the expected shape."""
        return move_points(self._moved, sample_points(self.mask, count))

    def heart(self) -> NDArray[np.float64]:
        """The point that lies deepest in the expected shape."""
        return move_points(self._moved, heart(self.mask))

    def distances(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """How far each of `points` (..., 2) is from the expected shape."""
        if self._within is None:
            self._within = cv2.distanceTransform((~self.mask.crop()).view(np.uint8), cv2.DIST_L2, 3)
        places = move_points(invert(self._moved), points) - self.mask.box[:2]
        near = places.clip(0, np.subtract(self._within.shape[::-1], 1e-3))
        x, y = np.moveaxis(near.astype(int), -1, 0)
        return self._within[y, x] + np.linalg.norm(places - near, axis=-1)

    def distance_map(self, box: tuple[int, int, int, int]) -> NDArray[np.float32]:
        """The distances of the pixels (rows, columns) in a box. In a large one, most are interpolated."""
        sides = box[2] - box[0], box[3] - box[1]
        counts = (min(side, _MOST_MAP_SIDE) for side in sides)
        axes = (
            start + (np.arange(n) + 0.5) * side / n
            for start, side, n in zip(box, sides, counts, strict=False)
        )
        return cv2.resize(self.distances(np.stack(np.meshgrid(*axes), -1)).astype(np.float32), sides)

    def straying(self, mask: Mask) -> NDArray[np.float64]:
        """The distances of points spread over `mask`."""
        return self.distances(sample_points(mask, _SAMPLES))

    def is_surprised_by(self, mask: Mask) -> bool:
        """Whether a mask is off the course, or larger than the object has lately been."""
        strays = np.mean(self.straying(mask) > self.leeway) * mask.area
        return bool(strays > _STRAY * self.mask.area or mask.area > self.most_area)

    def moved_to(self, mask: Mask) -> Box:
        """The box of a glimpse of the object, grown to the size that the object had."""
        seen = np.reshape(mask.box, (2, 2))
        half = np.maximum(np.diff(seen, axis=0), np.diff(self._box, axis=0)) / 2
        return tuple((seen.mean(axis=0) + half * [[-1], [1]]).ravel().tolist())

    def advance(self, camera: Matrix, frames: int = 1) -> None:
        """Go on, or back, by some `frames` of the video, over which `camera` has moved the picture."""
        if self._adrift > _LONGEST_DRIFT:
            camera = np.eye(2, 3)
        self.velocity = camera[:, :2] @ self.velocity * (_COASTING if self._adrift else 1)
        self._move(camera + np.column_stack([np.zeros((2, 2)), frames * self.velocity]))
        self.unseen += 1
        self._adrift, self._frames = self._adrift + frames, self._frames + frames

    def correct(self, matrix: Matrix, gently: bool) -> None:
        """The expected shape was found this far from where it was expected."""
        centre = move_points(self._moved, self._centre)
        self._steer(move_points(matrix, centre) - centre, _NEW_VELOCITY / (3 if gently else 1), self._adrift)
        self._move(matrix)
        self._adrift = 0

    def observe(self, mask: Mask) -> None:
        """The object was seen in this frame."""
        seen = np.array(mask.box, float).reshape(2, 2)
        shift, sides = centroid(mask) - move_points(self._moved, self._centre), np.diff(seen, axis=0)[0]
        # A mask that loses a share of its area at one end has its centre moved by half that share of its
        # length. Only what is beyond that shows that the object did not move as expected.
        change = abs(mask.area - self.mask.area) / max(mask.area, self.mask.area)
        surprise = np.sign(shift) * np.maximum(np.abs(shift) - change * sides / 2, 0)
        if self.unseen == 1:
            self._steer(surprise, _NEW_VELOCITY if self._adrift else _NEW_VELOCITY / 2, self._frames)
            spread = min(float(np.quantile(self.straying(mask), 0.9)), self.extent)
            self._spread += _NEW_SPREAD * (spread - self._spread)
            self._flux += _NEW_SPREAD / 2 * (min(change, 0.3) - self._flux)
            slack = np.maximum((self._box + surprise - seen) * [[-1], [1]], 0) * (1 - _SHRINK)
        else:
            self._steer(surprise, 1, self._frames)
            self.velocity = self.velocity * (np.linalg.norm(shift) < self.extent)
            slack = np.maximum(np.diff(self._box, axis=0) - sides, 0) / 2
        self.area = max(mask.area, self.area * (1 - _SHRINK / 5))
        self._box, self._fresh = seen + slack * [[-1], [1]], False
        self._start_from(mask)

    def _steer(self, surprise: NDArray[np.float64], weight: float, frames: int) -> None:
        self.velocity = self.velocity + (1 if self._fresh else weight) * surprise / (frames or 1)
        self._fresh = False

    def _move(self, matrix: Matrix) -> None:
        centre, zoom = self._box.mean(axis=0), np.sqrt(abs(np.linalg.det(matrix[:, :2])))
        self._box = (self._box - centre) * zoom + move_points(matrix, centre)
        self._moved, self.area = compose(matrix, self._moved), self.area * zoom**2

    def _start_from(self, mask: Mask) -> None:
        self.mask, self._centre, self._moved = mask, centroid(mask), np.eye(2, 3)
        self._within = None
        self.unseen = self._frames = self._adrift = 0
