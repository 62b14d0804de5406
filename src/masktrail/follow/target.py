"""Following one object from frame to frame."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from masktrail.core import Box, Mask, Picture
from masktrail.core.boxes import box_iou, shared_area
from masktrail.follow.appearance import Appearance
from masktrail.follow.course import Course
from masktrail.follow.framing import frame_box, widened
from masktrail.follow.memory import MemoryBank
from masktrail.follow.outlining import boldness_for, with_lines, without_specks
from masktrail.follow.past import Past
from masktrail.follow.presets import Preset
from masktrail.follow.second_look import steered, told_apart
from masktrail.follow.shapes import main_parts
from masktrail.follow.sighting import Sighting
from masktrail.follow.whereabouts import Whereabouts
from masktrail.models.sam2 import Candidates, Encoded, Sam2, Window

PATIENCE = 24
"""For this many frames a hidden object is awaited on its course. After that only the search finds it."""

_MOST_WIDENINGS = 2
_LOGITS_FOR_COURSE, _QUALITY_FOR_COURSE = 2, 0.3
"""What a perfect fit to the expected box adds to the evidence, and to a mask's quality."""
# The evidence, as a logit, that a mask needs if the object was there a frame ago, if it comes out of hiding
# where it was expected, and if it turns up elsewhere. The less its place says, the more its looks must.
_TO_GO_ON, _TO_REAPPEAR, TO_BE_FOUND = -2.0, 1.0, 4.0
_ALIKE = -1.5
_TRACED_PRESENCE = 1.5
"""A mask that lies where the object's pattern of colours was found counts as at least this present."""


class Target:
    """An object's memory, looks and whereabouts.

    It is `given` if it began with the user's own mask, `crowded` while its box meets another's, and
    `one_of_many` while many are in view. While it is lost, `searches` counts the tiles searched for it and
    `waited` the frames since the last.
    """

    whereabouts: Whereabouts
    _appearance: Appearance

    def __init__(self, network: Sam2, preset: Preset, first: Sighting, past: Past) -> None:
        self._network, self._preset, self._past = network, preset.for_prompt(first.given), past
        self.given = first.given
        self.memory = MemoryBank(network, preset)
        self.crowded = self.one_of_many = False
        self._boldness = 0.0
        self.learn(first)
        if first.given and preset.aided:
            own = self._widening(self._encoded(self._framed(first.mask.box)), wary=False)
            self._boldness = boldness_for(first.mask, own.window.in_frame(own.logits)) * own.found

    @property
    def course(self) -> Course:
        return self.whereabouts.course

    @property
    def unseen(self) -> int:
        """The frames that have passed since the object was last seen."""
        return self.whereabouts.unseen

    def advance(self) -> None:
        """Go on to the latest frame."""
        self.whereabouts.advance()
        self._appearance.relight(self._past.gain)

    def learn(self, sighting: Sighting) -> None:
        """Take in the final outcome of the latest frame."""
        if sighting.told_apart:
            self.memory.forget(self.whereabouts.strayed)
        self.memory.add(sighting)
        if sighting.found and sighting.prompted:
            self._start_from(sighting)
            return
        self.whereabouts.learn(sighting)
        if sighting.found:
            self.searches = self.waited = 0
            self._appearance.observe(self._picture, sighting.mask)

    def window(self) -> Window | None:
        """Where the object's course has led in the latest frame, unless looking there is no use."""
        in_frame = shared_area(self.course.box, (0, 0, *self._picture.size[::-1]))
        return self._framed(self.whereabouts.box) if self.unseen <= (PATIENCE if in_frame else 1) else None

    def find(self, encoded: Encoded, others: Sequence[Mask]) -> Sighting:
        """Look on the object's course, starting with `encoded`. `others` are the masks already found."""
        sighting = self._widening(encoded, wary=self.whereabouts.firm and self._preset.aided)
        sighting = with_lines(sighting, self.course) if self._preset.aided else sighting
        needed, rivals = (_TO_GO_ON, ()) if self.unseen == 1 else (_TO_REAPPEAR, others)
        return sighting if self.evidence(sighting, rivals) > needed else sighting.emptied()

    def glance(self, window: Window) -> Sighting:
        """What in a window may be the object."""
        return self._without_twins(self._look(self._encoded(window), wary=False))

    def look_around(self, box: Box) -> Sighting:
        """The same for a window that suits an object in `box`."""
        return self._without_twins(self._widening(self._encoded(self._framed(box)), wary=False))

    def evidence(self, sighting: Sighting, others: Sequence[Mask]) -> float:
        """A logit that the sighting is this object. One that lies mostly in `others` is not."""
        mask = sighting.mask
        if not sighting.found or 2 * sum((mask & other).area for other in others) > mask.area:
            return -np.inf
        on_course = _LOGITS_FOR_COURSE * float(box_iou(mask.box, self.course.expected))
        return sighting.presence + self._appearance.evidence(self._picture, mask) + on_course

    @property
    def _picture(self) -> Picture:
        return self._past.latest.picture

    def _start_from(self, sighting: Sighting) -> None:
        self.searches = self.waited = 0
        self.whereabouts = Whereabouts(self._past, sighting)
        self._appearance = Appearance(self._picture, sighting.mask)

    def _framed(self, box: Box) -> Window:
        preset = self._preset.for_crowd() if self.crowded else self._preset
        preset = preset.for_many() if self.one_of_many else preset
        return frame_box(box, self.course.thickness, self._picture.size, preset)

    def _encoded(self, window: Window) -> Encoded:
        return self._network.encode(self._picture.pixels, window)

    def _widening(self, encoded: Encoded, wary: bool) -> Sighting:
        """Look, and again in a larger window while the mask runs off the last."""
        sighting = self._look(encoded, wary)
        for _ in range(_MOST_WIDENINGS):
            if not any(sides := sighting.window.cuts_off(sighting.logits)):
                break
            box = widened(sighting.window, sides, sighting.mask.box)
            sighting = self._look(self._encoded(self._framed(box)), wary)
        return sighting

    def _look(self, encoded: Encoded, wary: bool) -> Sighting:
        """Of the model's three masks, the one that it rates well and that best keeps to the course."""
        conditioned = self.memory.condition(encoded)
        candidates = self._outlined(self._network.decode(encoded, conditioned), encoded.window)
        boxes = [encoded.window.box_of(logits) for logits in candidates.logits[1:]]
        fit = _QUALITY_FOR_COURSE * self._preset.aided * box_iou(boxes, self.course.expected)
        choice = 1 + int(np.argmax(candidates.quality[1:] + fit))
        first, steady = Sighting.of(encoded, candidates, choice), self.whereabouts.steady
        if wary and first.presence < _TRACED_PRESENCE and self.whereabouts.vouches_for(first.mask):
            return replace(first, presence=_TRACED_PRESENCE)
        if first.presence <= 0:
            return first.emptied()
        if not (wary and first.found and steady.is_surprised_by(first.mask)):
            return first
        alternatives = [Sighting.of(encoded, candidates, other) for other in (1, 2, 3) if other != choice]
        alternatives += steered(self._network, encoded, conditioned, first.mask, steady)
        return told_apart(first, alternatives, self.whereabouts, self._is_alike) or self._without_twins(first)

    def _without_twins(self, sighting: Sighting) -> Sighting:
        parts = main_parts(sighting.mask)
        twins = [part for part in parts if self.whereabouts.is_twin(part)]
        for twin in twins:
            sighting = sighting.without(twin)
        return sighting if len(twins) < len(parts) else sighting.emptied()

    def _is_alike(self, mask: Mask) -> bool:
        return self._appearance.evidence(self._picture, mask) > _ALIKE

    def _outlined(self, candidates: Candidates, window: Window) -> Candidates:
        if not self._preset.aided:
            return candidates
        logits = [without_specks(item + self._boldness, window, self.course) for item in candidates.logits]
        return replace(candidates, logits=np.stack(logits))
