"""The video with its objects drawn on it."""

from collections import deque
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.core import Frame, Picture, Size
from masktrail.video.drawing import colour, line_width, paint
from masktrail.video.encoder import Encoder

Annotate = Callable[[NDArray[np.uint8], Frame], None]
"""Paints in place on the RGB pixels of a frame, after its objects have been drawn."""

_TRAIL_SECONDS = 1.5
_TRAIL_SHADES = 6
_TRAIL_OPACITY = 0.9


class OverlayWriter(Encoder):
    """A context manager that writes an MP4. Frames are given in rising order."""

    def __init__(self, path: str | Path, annotate: Annotate | None = None) -> None:
        super().__init__(path)
        self._annotate = annotate
        self._most_objects = 0
        self._trails: dict[int, deque[tuple[float, ...]]] = {}
        self._trail_size: Size | None = None

    def write(self, picture: Picture, frame: Frame) -> None:
        """Append `picture`, which is left unchanged, with the objects of `frame` drawn on it."""
        # Trails lie on the ground where the camera's pose is known, so that a parked car leaves none.
        pose = np.reshape(frame.camera or (1, 0, 0, 0, 1, 0), (2, 3)).astype(float)
        self._extend_trails(picture, frame, cv2.invertAffineTransform(pose))
        canvas = picture.pixels.copy()
        for object_id, trail in self._trails.items():
            rows = np.array(trail)
            rows[:, 1:] = rows[:, 1:] @ pose[:, :2].T + pose[:, 2]
            _paint_trail(canvas, rows, picture.time, colour(object_id))
        # Tags that have shrunk for a crowd stay small, so that they do not flicker.
        self._most_objects = max(self._most_objects, len(frame.instances))
        paint(canvas, picture.pixels, frame, self._most_objects)
        if self._annotate:
            self._annotate(canvas, frame)
        self.add(canvas, picture.time)

    def _extend_trails(self, picture: Picture, frame: Frame, to_ground: NDArray[np.float64]) -> None:
        # An absent object loses its trail: a line to where it returns would show a path nobody saw.
        earlier = self._trails if picture.size == self._trail_size else {}
        self._trails, self._trail_size = {}, picture.size
        for instance in frame.instances:
            x0, y0, x1, y1 = instance.box
            trail = self._trails[instance.id] = earlier.get(instance.id, deque())
            x, y = min(max((x0 + x1) / 2, 0), picture.size[1]), min(max((y0 + y1) / 2, 0), picture.size[0])
            trail.append((picture.time, *(to_ground @ (int(x), int(y), 1)).tolist()))
            while picture.time - trail[0][0] >= _TRAIL_SECONDS:
                trail.popleft()


def _paint_trail(
    canvas: NDArray[np.uint8], trail: NDArray[np.float64], now: float, rgb: tuple[int, int, int]
) -> None:
    """Draw rows of (time, x, y) in a few pieces, each fainter than the next and blended in its own box."""
    width, points = line_width(canvas), trail[:, 1:].round().astype(np.int32)
    ends = np.linspace(0, len(trail) - 1, min(_TRAIL_SHADES + 1, len(trail))).round().astype(int)
    for start, end in pairwise(ends.tolist()):
        piece = points[start : end + 1]
        x, y, columns, rows = cv2.boundingRect(piece)
        left, top = max(x - width, 0), max(y - width, 0)
        region = canvas[top : max(y + rows + width, 0), left : max(x + columns + width, 0)]
        if not region.size:
            continue
        inked = cv2.polylines(
            region.copy(), [piece - np.array([left, top], np.int32)], False, rgb, width, cv2.LINE_AA
        )
        opacity = _TRAIL_OPACITY * (1 - (now - trail[end, 0]) / _TRAIL_SECONDS)
        cv2.addWeighted(inked, opacity, region, 1 - opacity, 0, dst=region)
