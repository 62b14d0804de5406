"""What is known of one object, and how each frame changes that."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from masktrail.core import Mask, Picture, Size
from masktrail.core.boxes import Floats, box_area, box_at, centres, frame_box, sides
from masktrail.detect.appearance import Patch
from masktrail.detect.sighting import Sighting
from masktrail.motion import Kalman, Matrix

# Lengths are in units of the object's own size, the root of its box's area, and times are in seconds.
BOX_ERROR = 0.08
_PATCH_ERROR = 0.1
_FIRST_SPEED = 4.0
_WANDER = 0.7
_WANDER_WITH_SPEED = 0.25
_WALKING = 0.2
_NEW_SIZE = 0.4
_NEW_LOOK = 0.1
_FIRST_UNLIKENESS = 0.06
CONFIRMING_HITS = 3
_OUTWARD = np.array([-1, -1, 1, 1])


@dataclass(eq=False)
class Track:
    """`mask` and `patch` were made when the box's centre was at `origin`. The camera's turn and zoom
    since then is `turn` (2, 2)."""

    id: int
    motion: Kalman
    size: Floats
    votes: Floats
    score: float
    look: NDArray[np.float32]
    mask: Mask
    patch: Patch
    origin: Floats
    turn: Floats
    detected: float
    """The time of its latest detection."""
    believed: float
    """The time of its latest strong detection."""
    seen: float
    """The time of the latest frame that showed it, by a detection or by its patch."""
    frame: int
    """The index of that frame."""
    visible: bool = True
    hits: int = 1
    """The weight of its strong detections so far."""
    unlikeness: float = _FIRST_UNLIKENESS
    """How far a new view usually is from `look`. It is the yardstick, so any model's embeddings will do."""
    label: str | None = None
    """The class that the user gave. Such an object is followed whether or not the detector finds it."""
    dropped: bool = False
    """It is still followed, so that it does not come back under a new id, but it is not reported."""

    @classmethod
    def start(cls, id: int, sighting: Sighting, picture: Picture) -> "Track":
        assert sighting.mask is not None and sighting.look is not None
        centre, scale = centres(sighting.box), float(np.sqrt(box_area(sighting.box)))
        return cls(
            id,
            Kalman.start(centre, BOX_ERROR * scale, _FIRST_SPEED * scale),
            sides(sighting.box),
            sighting.votes,
            sighting.score,
            sighting.look,
            sighting.mask,
            Patch.cut(picture.pixels, sighting.mask),
            origin=centre,
            turn=np.eye(2),
            detected=picture.time,
            believed=picture.time,
            seen=picture.time,
            frame=picture.index,
        )

    @property
    def box(self) -> Floats:
        return box_at(self.motion.position, self.size)

    @property
    def scale(self) -> float:
        return float(np.sqrt(self.size.prod()))

    @property
    def confirmed(self) -> bool:
        return self.hits >= CONFIRMING_HITS

    def edges(self, size: Size) -> NDArray[np.bool_]:
        """For the left, top, right and bottom of a frame: whether it has reached that edge."""
        return _OUTWARD * (self.box - frame_box(size)) > -BOX_ERROR * self.scale

    def is_leaving(self, size: Size) -> bool:
        """Whether it is moving out of the frame, and is not just left behind by the camera."""
        speeds = _OUTWARD * np.tile(self.motion.mean[1], 2)
        return bool((speeds[self.edges(size)] > _WALKING * self.scale).any())

    def placement(self, centre: Floats) -> Matrix:
        """The map that takes its mask and patch to a box with this `centre`."""
        return np.column_stack([self.turn, centre - self.turn @ self.origin])

    def advance(self, camera: Matrix, seconds: float) -> None:
        """Go to where it is expected in the next frame."""
        before, self.turn = self.turn, camera[:, :2] @ self.turn
        self.size = self.size * self.patch.extent(self.turn) / self.patch.extent(before)
        wander = _WANDER * self.scale + _WANDER_WITH_SPEED * self.motion.speed
        self.motion = self.motion.predicted(camera, seconds, wander)

    def find_patch(self, pixels: NDArray[np.uint8]) -> tuple[Floats, float]:
        """The centre at which its patch fits best, and the change of its pixels, as in `Patch.find`."""
        reach = np.clip(3 * np.sqrt(self.motion.variance), 0.25 * self.scale, 1.2 * self.scale)
        offset, change = self.patch.find(pixels, self.placement(self.motion.position), max(reach, 3))
        return self.motion.position + offset, change

    def carry(self, centre: Floats) -> None:
        """Its patch was found."""
        self.motion = self.motion.corrected(centre, _PATCH_ERROR * self.scale)

    def observe(self, sighting: Sighting, clear: bool, time: float) -> None:
        """It was detected. Unless the view is `clear` of other objects, its box and looks are in doubt."""
        assert sighting.look is not None
        doubt = 1 if clear else 2
        self.motion = self.motion.corrected(centres(sighting.box), doubt * BOX_ERROR * self.scale)
        self.size = self.size + _NEW_SIZE / doubt * (sides(sighting.box) - self.size)
        self.votes, self.score = self.votes + sighting.votes, sighting.score
        if self.look.size != sighting.look.size:
            self.look = sighting.look
        elif clear:
            rate = max(_NEW_LOOK, 1 / (self.hits + 1))
            self.unlikeness += rate * (float(unlikeness(self.look, sighting.look)) - self.unlikeness)
            self.look = self.look + np.float32(rate) * (sighting.look - self.look)
        self.detected = time

    def redraw(self, mask: Mask, pixels: NDArray[np.uint8], centre: Floats) -> None:
        """It has a new mask, for a box with this `centre`."""
        self.mask, self.patch, self.origin, self.turn = mask, Patch.cut(pixels, mask), centre, np.eye(2)


def unlikeness(first: NDArray[np.floating], second: NDArray[np.floating]) -> NDArray[np.floating]:
    """One less the cosine, for each row of `first` with each row of `second`."""
    first, second = (x / np.linalg.norm(x, axis=-1, keepdims=True).clip(1e-12) for x in (first, second))
    return 1 - first @ second.T
