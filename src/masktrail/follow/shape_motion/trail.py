"""Where an object has been, and the part of the frame in which to look for all of them."""

from collections import deque
from collections.abc import Collection

import numpy as np

from masktrail.core import Mask, Size
from masktrail.models.sam2 import Window
from masktrail.models.shape_motion import ShapeMotionSettings
from masktrail.models.shape_motion.history import History
from masktrail.models.shape_motion.settings import HISTORY, STRIDE

_MARGIN, _LEAST_MARGIN = 0.4, 16
_SHRINKING, _WIDENING = 0.95, 1.15
"""By frame: how fast an object's reach follows its mask down, and how it grows while the object is lost."""
_MOST_ZOOM = 3.0
_FEWEST_CELLS = 10


class Trail:
    """`masks` are those of the last frames, back to one that lacked the object."""

    def __init__(self, mask: Mask) -> None:
        self.masks: deque[Mask] = deque(maxlen=HISTORY)
        self.sides, self.lost = np.zeros(2), 0
        self.add(mask)

    def add(self, mask: Mask | None) -> None:
        if mask is None or not mask.area:
            self.masks.clear()
            self.lost = min(self.lost + 1, 100)
            return
        self.masks.append(mask)
        corners = np.reshape(mask.box, (2, 2))
        self.centre, self.lost = corners.mean(0), 0
        self.sides = np.maximum(corners[1] - corners[0], _SHRINKING * self.sides)

    @property
    def history(self) -> History | None:
        return History.of(list(self.masks)) if len(self.masks) > 1 else None

    @property
    def extent(self) -> float:
        return float(np.sqrt(self.sides.prod()))

    @property
    def reach(self) -> np.ndarray:
        """The corners (2, 2) of a box that should hold the object in the next frame."""
        half = (self.sides / 2 + max(_MARGIN * self.extent, _LEAST_MARGIN)) * _WIDENING**self.lost
        moved = self.centre - np.reshape(self.masks[-2].box, (2, 2)).mean(0) if len(self.masks) > 1 else 0
        return np.array(
            [self.centre - half + np.minimum(moved, 0), self.centre + half + np.maximum(moved, 0)]
        )


def window_for(
    trails: Collection[Trail], size: Size, settings: ShapeMotionSettings, wide: bool = False
) -> Window:
    """All objects share one window, and so one affinity. It has no more cells than the whole frame would.

    A `wide` one is for prompted frames: the more ground they show, the less is new when the objects move on.
    """
    limit = np.array(size[::-1])
    # A strip of a picture would otherwise be blown up without bound.
    whole = min(settings.short_side / min(size), 3 * settings.short_side / max(size))
    start, sides, zoom, step = np.zeros(2), limit, whole, 1
    if settings.focus:
        reaches = np.concatenate([trail.reach for trail in trails]).clip(0, limit)
        wanted = settings.focus / np.median([trail.extent for trail in trails])
        needed = np.ptp(reaches, 0).clip(1)
        affordable = whole * np.sqrt(limit.prod() / needed.prod())
        zoom = max(whole, min(wanted, _MOST_ZOOM, affordable))
        if wide:
            needed = needed * np.clip(affordable / zoom, 1, 2)
        # Coarse steps, so that a runtime meets few shapes.
        step = 2
        cells = np.maximum(step * np.ceil(needed * zoom / (step * STRIDE)), _FEWEST_CELLS)
        sides = np.minimum(np.ceil(cells * STRIDE / zoom), limit)
        start = np.rint((reaches.min(0) + reaches.max(0) - sides) / 2).clip(0, limit - sides)
    columns, rows = (
        np.maximum(step * np.rint(sides * zoom / (step * STRIDE)), _FEWEST_CELLS).astype(int).tolist()
    )
    x0, y0, x1, y1 = np.concatenate([start, start + sides]).astype(int).tolist()
    return Window((x0, y0, x1, y1), (rows, columns), size)
