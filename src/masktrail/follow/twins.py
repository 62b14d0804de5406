"""Look-alikes that nobody asked to follow.

No model can tell exact twins apart by their looks. But a thing that was elsewhere while the object was in
plain view is not the object. So a doubtful mask is traced back to such a frame, and if it has that alibi, it
is traced onwards for as long as the object is in doubt.
"""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from masktrail.core import Mask
from masktrail.follow.course import Course
from masktrail.follow.past import Past, Shot
from masktrail.follow.shapes import covered
from masktrail.follow.trace import Trace

_REACH = 0.5
"""How far a twin may be from where it is expected, as a share of its extent."""
_APART = 0.12
"""The gap that makes an alibi, as a share of the object's extent. What touches it may be a part of it."""
_SIGHTS = 6
_SOUND_FIT = 0.68
_MOST_MISSES_BACK, _MOST_MISSES_ON = 1, 8
_MOST_TWINS = 32
_LONGEST_ALIBI = 4
"""The frame of the last sure sight is held for this many times the length of the past."""

Velocity = NDArray[np.float64]


class Twins:
    """What is known not to be one object."""

    def __init__(self, past: Past) -> None:
        self._past = past
        self._sights: deque[tuple[Shot, Mask]] = deque(maxlen=_SIGHTS)
        self._traces: list[Trace] = []

    def saw(self, mask: Mask) -> None:
        """The object is `mask` in the latest shot, beyond doubt."""
        self._sights.append((self._past.latest, mask))
        self._traces = []

    def advance(self) -> None:
        """Go to the latest shot."""
        past, sights = self._past, self._sights
        for trace in self._traces:
            trace.go_to(past.latest, _reach(trace))
        self._traces = [trace for trace in self._traces if trace.misses <= _MOST_MISSES_ON and not past.cut]
        while sights:
            held = len(past.shots) * (_LONGEST_ALIBI if len(sights) == 1 else 1)
            if past.latest.step - sights[0][0].step < held and not past.cut:
                break
            sights.popleft()

    def touch(self, course: Course) -> bool:
        """Whether a twin is thought to be at or on the expected shape."""
        return any(course.distances(trace.course.points()).min() < course.leeway for trace in self._traces)

    def include(self, mask: Mask, own_velocity: Velocity) -> bool:
        """Whether `mask`, in the latest shot, shows a twin. If so, that twin is traced from here on."""
        known = [trace for trace in self._traces if _shows(mask, trace)]
        velocity = known[0].course.velocity if known else self._alibi(mask, own_velocity)
        if velocity is not None:
            others = [trace for trace in self._traces if trace not in known]
            self._traces = [self._trace(mask, velocity), *others][:_MOST_TWINS]
        return velocity is not None

    def _alibi(self, mask: Mask, own_velocity: Velocity) -> Velocity | None:
        """The thing's velocity, if it can be traced back to a place apart from the object, and not to it.

        A trace that starts from rest can miss a fast object, so another starts at the object's own velocity.
        """
        alibi, sights = None, dict(self._sights)
        for start in (np.zeros(2), own_velocity) if sights else ():
            trace, velocities, fits, misses = self._trace(mask, start), [], [], 0
            for shot in self._past.back_to(self._sights[0][0]):
                trace.go_to(shot, _reach(trace))
                velocities.append(trace.course.velocity)
                fits.append(trace.fit)
                if (misses := misses + bool(trace.misses)) > _MOST_MISSES_BACK:
                    break
                if shot in sights and not trace.misses:
                    seen, points = Course(sights[shot]), trace.course.points()
                    if covered(seen.mask, points) > 0.4:
                        return None
                    if np.quantile(seen.distances(points), 0.02) > 1 + _APART * seen.extent:
                        alibi = velocities[:2][-1] if np.median(fits) > _SOUND_FIT else alibi
                        break
        return alibi

    def _trace(self, mask: Mask, velocity: Velocity) -> Trace:
        course = Course(mask)
        course.velocity = velocity
        return Trace(course, self._past.latest)


def _shows(mask: Mask, trace: Trace) -> bool:
    """A mask that holds a twin and much else may hold the object too."""
    course = trace.course
    return not trace.misses and covered(mask, course.points()) > 0.6 and mask.area < 1.3 * course.mask.area


def _reach(trace: Trace) -> float:
    return max(_REACH * trace.course.extent, 5)
