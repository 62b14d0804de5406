"""Giving each pixel of a frame to one object."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from masktrail.core import Mask
from masktrail.core.boxes import shared_area
from masktrail.follow.sighting import Sighting


def settle(sightings: Mapping[int, Sighting], taken: Sequence[Mask] = ()) -> dict[int, Sighting]:
    """The sightings with no pixel in two masks, and none in `taken`.

    A mask that the user gave beats one that a prompt led to, which beats a followed one. Of two prompted
    masks the smaller wins, so that a bag keeps its place on its bearer, and of two followed the higher logit.
    """
    found = [id_ for id_, item in sightings.items() if item.found]
    boxes = np.reshape([sightings[id_].mask.box for id_ in found], (-1, 4))
    losses = {id_: [sightings[id_].mask & mask for mask in taken] for id_ in found}
    for a, b in np.argwhere(np.triu(shared_area(boxes[:, None], boxes), 1)).tolist():
        first, second = sightings[found[a]], sightings[found[b]]
        shared = first.mask & second.mask
        if shared.area:
            won = _won_by(first, second, shared)
            losses[found[a]].append(shared - won)
            losses[found[b]].append(won)
    settled = dict(sightings)
    for id_, masks in losses.items():
        for mask in masks:
            settled[id_] = settled[id_].without(mask) if mask.area else settled[id_]
    return settled


def _won_by(first: Sighting, second: Sighting, shared: Mask) -> Mask:
    """The part of `shared` that goes to `first`."""
    ranks = [(item.given, item.prompted, -item.mask.area * item.prompted) for item in (first, second)]
    if ranks[0] != ranks[1]:
        return shared if ranks[0] > ranks[1] else shared - shared
    box = shared.box
    wins = shared.crop(box) & (_logits_in(first, box) >= _logits_in(second, box))
    return Mask.from_crop(wins, box[0], box[1], shared.size)


def _logits_in(sighting: Sighting, box: tuple[int, int, int, int]) -> NDArray[np.float32]:
    left, top = sighting.window.box[:2]
    return sighting.window.in_frame(sighting.logits)[
        box[1] - top : box[3] - top, box[0] - left : box[2] - left
    ]
