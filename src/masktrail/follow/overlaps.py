"""Giving each pixel of a frame to one object."""

from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np

from masktrail.core import Mask
from masktrail.core.boxes import shared_area
from masktrail.follow.course import Course
from masktrail.follow.sighting import Sighting

_LOGITS_FOR_STRAYING = 80
"""What a claim loses by lying an object's whole size away from where that object was expected."""
_DISOWNED = 0.7
"""The share of a followed mask that prompted ones must cover for it to count as a mistake."""
_LOGITS_FOR_SIZE = 1
"""A pixel is a larger share of a small object, which was also seen more closely: a strap on its wearer."""


def settle(
    sightings: Mapping[int, Sighting], courses: Mapping[int, Course], taken: Sequence[Mask] = ()
) -> dict[int, Sighting]:
    """The sightings with no pixel in two masks, and none in `taken`.

    A mask that the user gave beats one that a prompt led to, which beats a followed one. Of two prompted
    masks the smaller wins, so that a bag keeps its place on its bearer. Twins claim each other with equal
    logits, so between followed masks it also counts which object was expected there.
    """
    found = [id_ for id_, item in sightings.items() if item.found]
    boxes = np.reshape([sightings[id_].mask.box for id_ in found], (-1, 4))
    losses = {id_: [sightings[id_].mask & mask for mask in taken] for id_ in found}
    for a, b in np.argwhere(np.triu(shared_area(boxes[:, None], boxes), 1)).tolist():
        first, second = sightings[found[a]], sightings[found[b]]
        shared = first.mask & second.mask
        if shared.area:
            won = _won_by([(first, courses.get(found[a])), (second, courses.get(found[b]))], shared)
            losses[found[a]].append(shared - won)
            losses[found[b]].append(won)
    settled = dict(sightings)
    for id_, masks in losses.items():
        item = sightings[id_]
        lost = reduce(Mask.__or__, masks, item.mask - item.mask)
        settled[id_] = item.without(lost) if lost.area else item
    return settled


def without_disowned(sightings: Mapping[int, Sighting]) -> dict[int, Sighting]:
    """A followed mask that lies mostly in another object's prompted one was a mistake, its rim included."""
    prompted = [item.mask for item in sightings.values() if item.prompted]

    def is_disowned(item: Sighting) -> bool:
        shared = sum((item.mask & mask).area for mask in prompted)
        return not item.prompted and shared > _DISOWNED * item.mask.area

    return {id_: item.emptied() if is_disowned(item) else item for id_, item in sightings.items()}


def _won_by(rivals: list[tuple[Sighting, Course | None]], shared: Mask) -> Mask:
    """The part of `shared` that goes to the first of two rivals."""
    ranks = [(item.given, item.prompted, -item.mask.area * item.prompted) for item, _ in rivals]
    if ranks[0] != ranks[1]:
        return shared if ranks[0] > ranks[1] else shared - shared
    x0, y0, x1, y1 = box = shared.box
    extent = min((course.extent for _, course in rivals if course), default=1)
    claims = []
    for item, course in rivals:
        left, top = item.window.box[:2]
        logits = item.window.in_frame(item.logits)[y0 - top : y1 - top, x0 - left : x1 - left]
        logits = logits - _LOGITS_FOR_SIZE * np.log(item.mask.area)
        claims.append(logits - _LOGITS_FOR_STRAYING * course.distance_map(box) / extent if course else logits)
    return Mask.from_crop(shared.crop(box) & (claims[0] >= claims[1]), x0, y0, shared.size)
