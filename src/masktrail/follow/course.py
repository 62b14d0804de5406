"""Where an object is expected next, from the camera's motion and its own."""

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.core import Box, Mask
from masktrail.follow.framing import thickness_of

_NEW_VELOCITY = 0.5
_COASTING = 0.97
_SHRINK = 0.05


class Course:
    """A box that moves at a steady speed over the ground.

    It grows with the object at once and shrinks slowly, so that a part which is hidden for a moment is still
    in the window when it shows again.
    """

    def __init__(self, mask: Mask) -> None:
        self._box = np.array(mask.box, float).reshape(2, 2)
        self._last, self._mask = self._box.copy(), mask
        self._velocity = np.zeros(2)
        self.area = float(mask.area)
        """About the largest that the mask has lately been."""
        self._stoutness = thickness_of(mask) / self.extent
        self.unseen = 0
        """The frames that have passed since the object was last seen."""

    @property
    def box(self) -> Box:
        return tuple(self._box.ravel().tolist())

    @property
    def expected(self) -> Box:
        """The object's last box, moved on. `box` is this with room for parts that may show again."""
        return tuple(self._last.ravel().tolist())

    @property
    def extent(self) -> float:
        """The side of a square as large as the box."""
        return float(np.sqrt(np.diff(self._box, axis=0).prod()))

    @property
    def thickness(self) -> float:
        """The prompted mask's, scaled. Later masks are no guide: doubt frays them, and thin parts fade."""
        return self._stoutness * self.extent

    def distances(self, box: tuple[int, int, int, int]) -> NDArray[np.float32]:
        """How far each pixel of `box` is from the object's last mask, moved on."""
        outside = ~self._mask.crop()
        left, top = (self._last.mean(axis=0) - np.array(outside.shape[::-1]) / 2).round()
        rows, columns = np.arange(box[1], box[3]) - top, np.arange(box[0], box[2]) - left
        near_rows, near_columns = rows.clip(0, len(outside) - 1), columns.clip(0, outside.shape[1] - 1)
        within = cv2.distanceTransform(outside.view(np.uint8), cv2.DIST_L2, 3)
        beyond = np.hypot((rows - near_rows)[:, None], columns - near_columns)
        return within[np.ix_(near_rows.astype(int), near_columns.astype(int))] + beyond

    def moved_to(self, mask: Mask) -> Box:
        """The box of a glimpse of the object, grown to the size that the object had."""
        seen = np.reshape(mask.box, (2, 2))
        half = np.maximum(np.diff(seen, axis=0), np.diff(self._box, axis=0)) / 2
        return tuple((seen.mean(axis=0) + half * [[-1], [1]]).ravel().tolist())

    def advance(self, camera: NDArray[np.floating]) -> None:
        """Go to the next frame, given the matrix (2, 3) that takes this frame's pixels to that one's."""
        zoom = np.sqrt(abs(np.linalg.det(camera[:, :2])))
        self._velocity = camera[:, :2] @ self._velocity * (_COASTING if self.unseen else 1)
        for box in self._box, self._last:
            centre = box.mean(axis=0)
            box[:] = (box - centre) * zoom + camera @ (*centre, 1) + self._velocity
        self.unseen += 1

    def observe(self, mask: Mask) -> None:
        """The object was seen in this frame."""
        seen = np.array(mask.box, float).reshape(2, 2)
        # When the object's two edges disagree it has changed shape, and has moved no further than both did.
        surprise = np.median([*(seen - self._last), np.zeros(2)], axis=0)
        if self.unseen == 1:
            self._velocity += _NEW_VELOCITY * surprise
            slack = np.maximum((self._box + surprise - seen) * [[-1], [1]], 0) * (1 - _SHRINK)
        else:
            self._velocity[:] = 0
            slack = np.maximum(np.diff(self._box, axis=0) - np.diff(seen, axis=0), 0) / 2
        self.area = max(mask.area, self.area * (1 - _SHRINK / 5))
        self._box, self._last, self._mask = seen + slack * [[-1], [1]], seen, mask
        self.unseen = 0
