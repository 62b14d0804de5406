"""Where an object is believed to be, and how much of that belief rests on doubtful frames."""

from copy import deepcopy

import numpy as np

from masktrail.core import Box, Mask
from masktrail.follow.course import Course
from masktrail.follow.past import Past
from masktrail.follow.shapes import covered
from masktrail.follow.sighting import Sighting
from masktrail.follow.trace import Trace
from masktrail.follow.twins import Twins

_PROBATION = 8
"""After this many frames, a mask that is off the steady course, or partial, is taken as the truth."""
_LONGEST_DOUBT = 24
"""The same while a twin is at the object."""
_WHOLE = 0.8
"""A mask with less than this share of the last sure one's area shows a part of the object."""
_FAR = 1.5
"""No twin draws a mask further than this many times the object's size without being noticed."""
_MOST_MISSES = 3
_SURE_QUALITY, _SURE_PRESENCE = 0.7, 2


class Whereabouts:
    """`course` follows every mask. `steady` starts from the last frame that was beyond doubt.

    They are one until a mask surprises it. That may be a twin drawing the mask away or the object's own turn,
    so for some frames both are kept. `strayed` counts the last frames in which the mask was off the steady
    course, and `unseen` those without one. Unless the model was sure of the mask that `steady` starts from,
    nothing can be held against a later one, and the belief is not `firm`.
    """

    firm: bool
    strayed: int
    _doubted: int
    _trace: Trace

    def __init__(self, past: Past, first: Sighting) -> None:
        self._past, self._twins, self.unseen = past, Twins(past), 0
        self._trust(Course(first.mask), first)

    @property
    def box(self) -> Box:
        """Where to look. The faster an object is, the further a turn takes it from its course."""
        travel = np.linalg.norm(self.course.velocity) * self._past.gap * min(self.unseen, 3)
        slack = float(np.clip(travel / 2 - 0.1 * self.course.extent, 0, self.course.extent / 2))
        corners = np.reshape([self.course.box, self.steady.expected][: 1 + bool(self.strayed)], (-1, 2))
        return (*(corners.min(0) - slack).tolist(), *(corners.max(0) + slack).tolist())

    def advance(self) -> None:
        """Go on to the latest frame."""
        past, steady = self._past, self.steady
        reach = max(2 * steady.leeway, float(np.linalg.norm(steady.velocity)) * past.gap / 2)
        wary = self._twins.touch(steady) or self._trace.misses >= _MOST_MISSES
        self._trace.go_to(past.latest, None if past.cut or steady.unseen > _LONGEST_DOUBT else reach, wary)
        if self.course is not steady:
            self.course.advance(past.motion, past.gap)
        self._twins.advance()
        self.unseen += 1
        if past.cut:
            self.lose_sight()

    def lose_sight(self) -> None:
        """The latest frame does not go on from the one before, so neither course says much."""
        self.unseen, self.firm = self.unseen + 1, False
        for course in {self.course, self.steady}:
            course.unseen += 1

    def learn(self, sighting: Sighting) -> None:
        """Take in the final outcome of the latest frame."""
        mask, steady = sighting.mask, self.steady
        if not sighting.found:
            if not self.strayed or self._trace.misses < _MOST_MISSES:
                self.course = steady
            return
        odd = not sighting.told_apart and steady.is_surprised_by(mask)
        self.unseen, self._doubted, self.strayed = 0, self._doubted + 1, (self.strayed + 1) * odd
        if not self.firm or np.median(steady.straying(mask)) > _FAR * steady.extent:
            sure = True
        elif sighting.told_apart or self._twins.touch(steady):
            sure = self._doubted >= _LONGEST_DOUBT
        elif odd:
            sure = self.strayed >= _PROBATION
        else:
            sure = self._doubted >= _PROBATION or mask.area >= _WHOLE * steady.mask.area
        if not odd or self.course is steady:
            self.course = steady if sure else deepcopy(steady)
        self.course.observe(mask)
        if sure:
            self._trust(self.course, sighting)

    def vouches_for(self, mask: Mask) -> bool:
        """Whether the object's colours were found in the latest frame, and `mask` is its shape there."""
        traced = not self._trace.misses and covered(mask, self.steady.points()) > 0.5
        return traced and not self.steady.is_surprised_by(mask)

    def is_twin(self, mask: Mask) -> bool:
        """Whether a mask in the latest frame is known to show something else."""
        steady = self.steady
        on_course = self._trace.misses <= _PROBATION and (
            np.mean(steady.straying(mask) <= steady.leeway / 2) > 0.8 or covered(mask, steady.points()) > 0.5
        )
        return self.firm and not on_course and self._twins.include(mask, self.course.velocity)

    def _trust(self, course: Course, sighting: Sighting) -> None:
        self.course = self.steady = course
        self.firm = sighting.quality > _SURE_QUALITY and sighting.presence > _SURE_PRESENCE
        self._trace = Trace(course, self._past.latest)
        self._twins.saw(course.mask)
        self._doubted = self.strayed = 0
