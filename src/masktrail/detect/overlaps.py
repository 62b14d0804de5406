"""Masks that claim the same pixels."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from masktrail.core import Instance
from masktrail.core.boxes import shared_area
from masktrail.core.overlaps import first_come
from masktrail.detect.sighting import Sighting

_MOSTLY = 0.7


def without_parts(sightings: Sequence[Sighting]) -> list[Sighting]:
    """Leave out each sighting whose mask lies mostly in that of an earlier one of its class."""
    boxes = np.reshape([item.box for item in sightings], (-1, 4))
    kept: list[int] = []
    for place, item in enumerate(sightings):
        near = (sightings[kept[other]] for other in np.flatnonzero(shared_area(boxes[kept], item.box)))
        rivals = (other.mask for other in near if other.votes.argmax() == item.votes.argmax())
        if not any(
            item.mask and mask and (item.mask & mask).area > _MOSTLY * item.mask.area for mask in rivals
        ):
            kept.append(place)
    return [sightings[place] for place in kept]


def disjoint(instances: Sequence[Instance], behind: Collection[int] = ()) -> tuple[Instance, ...]:
    """The instances by id, with no pixel in two masks.

    The smaller mask keeps a pixel, as a rider does from a bus, unless its id is among those `behind`.
    """
    masked = [(item, item.mask) for item in instances if item.mask]
    masked.sort(key=lambda pair: (pair[0].id in behind, pair[1].area))
    cut = zip(masked, first_come([mask for _, mask in masked]), strict=True)
    settled = [replace(item, mask=mask) for (item, _), mask in cut if mask.area]
    return tuple(sorted(settled, key=lambda item: item.id))
