"""The last few frames, and how each lies to the latest."""

from collections import deque
from dataclasses import dataclass, field
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

from masktrail.core import Picture
from masktrail.motion import CameraMotion
from masktrail.motion.affine import Matrix, compose

_MOST_FRAMES, _MOST_BYTES = 24, 150e6
_LIGHT_JUMP = 0.1
"""A frame's mean colour drifts as the view moves. A change by more than this logarithm is the light's."""


@dataclass(eq=False)
class Shot:
    """A frame. `to_latest` takes its places to the latest frame's, and `gain` its colours."""

    picture: Picture
    step: int
    to_latest: Matrix = field(default_factory=lambda: np.eye(2, 3))
    gain: NDArray[np.float64] = field(default_factory=lambda: np.ones(3))


class Past:
    """It keeps recent shots, and keeps up to date any older one that somebody still holds.

    After `add`, `motion` and `gain` are the changes of place and colour since the frame before, which lies
    `gap` frames of the video away.
    """

    def __init__(self) -> None:
        self._camera = CameraMotion()
        self._held: WeakSet[Shot] = WeakSet()
        self._colour = np.ones(3)
        self.shots: deque[Shot] = deque()
        self.motion, self.gain, self.gap, self.cut = np.eye(2, 3), np.ones(3), 1, False

    @property
    def latest(self) -> Shot:
        return self.shots[-1]

    def add(self, picture: Picture) -> None:
        self.motion, self.cut = self._camera.step(picture.pixels), self._camera.cut
        stride = 1 + max(picture.size) // 64
        before, self._colour = self._colour, 1 + picture.pixels[::stride, ::stride].mean((0, 1))
        jumped = self.shots and np.abs(np.log(self._colour / before)).max() > _LIGHT_JUMP
        self.gain = self._colour / before if jumped else np.ones(3)
        for shot in self._held:
            shot.to_latest = compose(self.motion, shot.to_latest)
            shot.gain *= self.gain
        last = self.latest if self.shots else Shot(picture, 0)
        self.gap = max(abs(picture.index - last.picture.index), 1)
        self.shots.append(Shot(picture, last.step + 1))
        self._held.add(self.latest)
        while len(self.shots) > max(min(_MOST_FRAMES, _MOST_BYTES // picture.pixels.nbytes), 2):
            self.shots.popleft()

    def back_to(self, shot: Shot) -> list[Shot]:
        """The shots before the latest, going back, and ending with `shot`."""
        return [item for item in reversed(self.shots) if shot.step < item.step < self.latest.step] + [shot]
