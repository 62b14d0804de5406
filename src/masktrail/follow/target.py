"""Following one object from frame to frame."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from masktrail.core import Box, Mask, Picture
from masktrail.core.boxes import box_iou, shared_area
from masktrail.follow.appearance import Appearance, was_there
from masktrail.follow.course import Course
from masktrail.follow.framing import frame_box, widened
from masktrail.follow.memory import MemoryBank
from masktrail.follow.overlaps import main_parts
from masktrail.follow.presets import Preset
from masktrail.follow.sighting import Sighting
from masktrail.models.sam2 import Sam2, Window

PATIENCE = 24
"""For this many frames a hidden object is awaited on its course. After that only the search finds it."""

_MOST_WIDENINGS = 2
_SWOLLEN, _LEEWAY = 1.25, 0.03
"""The leap in area that is suspect, and the share of its size by which such a mask may still move."""
_LOGITS_FOR_COURSE, _QUALITY_FOR_COURSE = 2, 0.3
"""What a perfect fit to the expected box adds to the evidence, and to a mask's quality."""
# The evidence, as a logit, that a mask needs if the object was there a frame ago, if it comes out of hiding
# where it was expected, and if it turns up elsewhere. The less its place says, the more its looks must.
_TO_GO_ON, _TO_REAPPEAR, TO_BE_FOUND = -2.0, 1.0, 4.0


class Target:
    """An object's memory, looks and course.

    It is `given` if it began with the user's own mask, and `crowded` while its box meets another's. While it
    is lost, `searches` counts the tiles searched for it and `waited` the frames since the last.
    """

    def __init__(self, network: Sam2, preset: Preset, first: Sighting, picture: Picture) -> None:
        self._network, self._preset = network, preset.for_prompt(first.given)
        self.given = first.given
        self.memory = MemoryBank(network, preset)
        self.crowded = False
        self._boldness = 0.0
        self.learn(first, picture)
        if first.given and preset.aided:
            self._boldness = self._boldness_for(first.mask, picture)

    def learn(self, sighting: Sighting, picture: Picture) -> None:
        """Take in the final outcome of a frame."""
        self.memory.add(sighting)
        self._before = picture if sighting.found else None
        if not sighting.found:
            return
        self.searches = self.waited = 0
        if sighting.prompted:
            self.course = Course(sighting.mask)
            self._appearance = Appearance(picture, sighting.mask)
        else:
            self.course.observe(sighting.mask)
            self._appearance.observe(picture, sighting.mask)

    def find(self, picture: Picture, others: Sequence[Mask]) -> Sighting | None:
        """Look where the object's course has led, unless that is no use. `others` are masks already found."""
        course = self.course
        in_frame = shared_area(course.box, (0, 0, *picture.size[::-1]))
        if course.unseen > (PATIENCE if in_frame else 1):
            return None
        sighting = self._without_neighbour(self.look_around(picture, course.box), picture)
        needed, rivals = (_TO_GO_ON, ()) if course.unseen == 1 else (_TO_REAPPEAR, others)
        return sighting if self.evidence(sighting, picture, rivals) > needed else sighting.emptied()

    def evidence(self, sighting: Sighting, picture: Picture, others: Sequence[Mask]) -> float:
        """A logit that the sighting is this object. One that lies mostly in `others` is not."""
        mask = sighting.mask
        if not sighting.found or 2 * sum((mask & other).area for other in others) > mask.area:
            return -np.inf
        on_course = _LOGITS_FOR_COURSE * float(box_iou(mask.box, self.course.expected))
        return sighting.presence + self._appearance.evidence(picture, mask) + on_course

    def look_around(self, picture: Picture, box: Box) -> Sighting:
        """Look at `box`, and again in a larger window if the mask runs off this one."""
        preset = self._preset.for_crowd() if self.crowded else self._preset
        for _ in range(_MOST_WIDENINGS + 1):
            window = frame_box(box, self.course.thickness, picture.size, preset)
            sighting = self.look(picture, window)
            sides = window.cuts_off(sighting.logits)
            if not any(sides):
                break
            box = widened(window, sides, sighting.mask.box)
        return sighting

    def look(self, picture: Picture, window: Window) -> Sighting:
        """Of the model's three masks, the one that it rates well and that best keeps to the course."""
        encoded = self._network.encode(picture.pixels, window)
        candidates = self._network.decode(encoded, self.memory.condition(encoded))
        candidates = replace(candidates, logits=candidates.logits + self._boldness)
        fit = box_iou([window.box_of(logits) for logits in candidates.logits[1:]], self.course.expected)
        choice = 1 + int(np.argmax(candidates.quality[1:] + _QUALITY_FOR_COURSE * self._preset.aided * fit))
        sighting = Sighting.of(encoded, candidates, choice)
        return sighting if sighting.presence > 0 else sighting.emptied()

    def _without_neighbour(self, sighting: Sighting, picture: Picture) -> Sighting:
        """The model joins an object to a twin that comes near, so a mask that swells at once is cut back.

        A wing that opens is new in its place. A neighbour was there a frame ago, and was not the object.
        """
        mask = sighting.mask
        if self._before is None or mask.area < _SWOLLEN * self.course.area or not self._preset.aided:
            return sighting
        box = mask.box
        strays = self.course.distances(box) > _LEEWAY * self.course.extent
        extra = Mask.from_crop(strays & mask.crop(), box[0], box[1], mask.size)
        if mask.area - extra.area < self.course.area / 3 or not was_there(extra, self._before, picture):
            return sighting
        return sighting.without(reduce(Mask.__sub__, main_parts(mask - extra), mask))

    def _boldness_for(self, given: Mask, picture: Picture) -> float:
        """What to add to the model's logits so that, on the prompted frame, its mask has the given area.

        People outline tightly or loosely, and the model's own habit would otherwise take over frame by frame.
        """
        sighting = self.look_around(picture, given.box)
        logits = sighting.window.in_frame(sighting.logits)
        level = np.quantile(logits, max(1 - given.area / logits.size, 0))
        return float(np.clip(-level, -1, 1)) if sighting.found else 0
