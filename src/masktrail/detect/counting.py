"""Lines that objects cross and zones that they visit, fixed to the ground."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.core import Frame, MasktrailError, Size
from masktrail.core.boxes import Floats, box_area, centres
from masktrail.detect.geometry import pose_of
from masktrail.motion import invert, move_points
from masktrail.video.drawing import line_width, paint_text

Counts = dict[str, dict[str, dict[str, int]]]
"""By the name of the line or zone, then by direction, then by class."""

_DEAD_BAND = 0.2
"""How far past an edge an object must be, as a share of its size. So a trembling box counts once."""
_FORGOTTEN_AFTER = 30.0
_FARTHEST = 1e6
_INK = 255, 235, 60


@dataclass(frozen=True)
class Line:
    """`points` is x0, y0, x1, y1 in the pixels of the first frame that is processed."""

    points: Sequence[float]
    name: str | None = None

    def __post_init__(self) -> None:
        if (
            len(self.points) != 4
            or not _in_reach(self.points)
            or math.dist(self.points[:2], self.points[2:]) < 1
        ):
            raise MasktrailError(f"the line {_text(self.points)} is not two different points X0,Y0,X1,Y1")

    @property
    def corners(self) -> Floats:
        """The ends, in the order that puts the right or the bottom of the picture on the positive side."""
        ends = np.reshape(self.points, (2, 2)).astype(float)
        return ends[np.argsort(-ends[:, 1] if self._upright else ends[:, 0])]

    @property
    def directions(self) -> tuple[str, str]:
        """Towards the positive side, and back."""
        return ("rightward", "leftward") if self._upright else ("downward", "upward")

    @property
    def _upright(self) -> bool:
        return abs(self.points[3] - self.points[1]) > abs(self.points[2] - self.points[0])

    def depth(self, point: Floats) -> float:
        """The signed distance from the line, were it endless."""
        start, end = self.corners
        return float(np.linalg.det([end - start, point - start]) / math.dist(start, end))

    def is_met(self, before: Floats, after: Floats) -> bool:
        """Whether a step from one side to the other passes between the ends."""
        first, second = (np.linalg.det([after - before, end - before]) for end in self.corners)
        return bool(first * second <= 0)


@dataclass(frozen=True)
class Zone:
    """`points` is a box x0, y0, x1, y1 or a polygon x, y, x, y, ..., in pixels as for a `Line`."""

    points: Sequence[float]
    name: str | None = None
    directions = "entered", "left"

    def __post_init__(self) -> None:
        paired = len(self.points) >= 4 and len(self.points) % 2 == 0
        if not (paired and _in_reach(self.points) and cv2.contourArea(cv2.convexHull(self.corners))):
            raise MasktrailError(
                f"the zone {_text(self.points)} is not a box X0,Y0,X1,Y1 or a polygon X,Y,X,Y,X,Y"
            )

    @property
    def corners(self) -> NDArray[np.float32]:
        numbers = np.array(self.points, np.float32)
        return (numbers[[0, 1, 2, 1, 2, 3, 0, 3]] if len(numbers) == 4 else numbers).reshape(-1, 2)

    def depth(self, point: Floats) -> float:
        """The distance from the edge, positive inside."""
        return float(cv2.pointPolygonTest(self.corners, point.tolist(), True))

    def is_met(self, before: Floats, after: Floats) -> bool:
        return True


@dataclass
class _Passage:
    """One object at one line or zone. `side` is where it last clearly was."""

    side: bool
    point: Floats
    depth: float
    time: float
    met: bool = False


class Tally:
    """Counts the centres of boxes over frames that are given in order."""

    def __init__(self, lines: Sequence[Line] = (), zones: Sequence[Zone] = ()) -> None:
        self._gates: dict[str, Line | Zone] = {
            **{line.name or f"line {number}": line for number, line in enumerate(lines, 1)},
            **{zone.name or f"zone {number}": zone for number, zone in enumerate(zones, 1)},
        }
        if len(self._gates) < len(lines) + len(zones):
            raise MasktrailError("two lines or zones have the same name")
        self._counts: dict[str, dict[str, Counter[str]]] = {
            name: {way: Counter() for way in ("visits",) * isinstance(gate, Zone) + gate.directions}
            for name, gate in self._gates.items()
        }
        self._passages: dict[tuple[str, int], _Passage] = {}

    @property
    def counts(self) -> Counts:
        """A zone's `visits` are the objects that `entered` it, and those that were first seen inside."""
        return {
            name: {way: dict(count.most_common()) for way, count in ways.items()}
            for name, ways in self._counts.items()
        }

    def add(self, frame: Frame) -> None:
        time, to_ground = frame.time or 0.0, invert(pose_of(frame))
        for item in frame.instances:
            point = move_points(to_ground, centres(np.array(item.box)))
            band = _DEAD_BAND * math.sqrt(box_area(item.box) * np.linalg.det(to_ground[:, :2]))
            for name, gate in self._gates.items():
                depth, counts = gate.depth(point), self._counts[name]
                passage, side = self._passages.get((name, item.id)), depth > 0
                arrived = passage is None
                passage = passage or _Passage(side, point, depth, time)
                if side != (passage.depth > 0):
                    passage.met = gate.is_met(passage.point, point)
                if side != passage.side and abs(depth) > band:
                    passage.side, arrived = side, True
                    if passage.met:
                        counts[gate.directions[not side]][item.label] += 1
                if arrived and side and isinstance(gate, Zone):
                    counts["visits"][item.label] += 1
                self._passages[name, item.id] = _Passage(passage.side, point, depth, time, passage.met)
        self._passages = {key: it for key, it in self._passages.items() if time - it.time < _FORGOTTEN_AFTER}

    def add_and_paint(self, canvas: NDArray[np.uint8], frame: Frame) -> None:
        """Count a frame, and draw the lines and zones on its pixels with their counts so far."""
        self.add(frame)
        size: Size = canvas.shape[0], canvas.shape[1]
        for name, gate in self._gates.items():
            corners = move_points(pose_of(frame), gate.corners).clip(-_FARTHEST, _FARTHEST)
            for ink, width in (((0, 0, 0), line_width(canvas) + 3), (_INK, line_width(canvas) + 1)):
                cv2.polylines(canvas, [corners.round().astype(np.int32)], True, ink, width, cv2.LINE_AA)
            if (corners.max(0) >= 0).all() and (corners.min(0) <= size[::-1]).all():
                totals = ", ".join(f"{way} {count.total()}" for way, count in self._counts[name].items())
                x, y = corners[corners[:, 1].argmin()].tolist()
                paint_text(canvas, f"{name}: {totals}", (x, y, x, y), _INK)


def _in_reach(numbers: Sequence[float]) -> bool:
    return all(abs(number) <= _FARTHEST for number in numbers)


def _text(numbers: Sequence[float]) -> str:
    return ",".join(f"{number:g}" for number in numbers)
