"""Which sighting is which track. Costs are like negative log-likelihoods, so the kinds of evidence add."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from masktrail.core.boxes import Floats, box_iou, centres, sides
from masktrail.detect.geometry import moved
from masktrail.detect.sighting import Sighting
from masktrail.detect.track import BOX_ERROR, Track, unlikeness

_STRANGER = 8.0
"""The cost above which a sighting is more likely to be of a new object."""
_WEAK = 3.0
_TENTATIVE = 1.5
_SIZE_ERROR = np.array([0.3, 0.2])
_LOOK, _SHAPE, _CLASS = 3.0, 2.0, 3.0
_LEAST_UNLIKENESS = 0.02


def associate(tracks: Sequence[Track], sightings: Sequence[Sighting], min_score: float) -> dict[int, int]:
    """For each place in `sightings` that continues a track, the place of that track."""
    if not tracks or not sightings:
        return {}
    boxes = np.array([item.box for item in sightings])
    cost = _motion_cost(tracks, boxes) + _look_cost(tracks, sightings)
    cost += _CLASS * unlikeness(np.array([t.votes for t in tracks]), np.array([s.votes for s in sightings]))
    cost += _WEAK * np.array([item.score < min_score for item in sightings])
    cost += _TENTATIVE * np.array([[not track.confirmed] for track in tracks])
    touching = box_iou(np.array([track.box for track in tracks])[:, None], boxes) > 0
    for row, column in np.argwhere(touching & (cost < _STRANGER + _SHAPE)):
        track, mask = tracks[row], sightings[column].mask
        if track.visible and mask is not None:
            cost[row, column] -= _SHAPE * moved(
                track.mask, track.placement(track.motion.position), mask.size
            ).iou(mask)
    rows, columns = linear_sum_assignment(np.minimum(cost, _STRANGER))
    return {int(c): int(r) for r, c in zip(rows, columns, strict=True) if cost[r, c] < _STRANGER}


def _motion_cost(tracks: Sequence[Track], boxes: Floats) -> Floats:
    expected = np.array([track.box for track in tracks])[:, None]
    noise = np.array([[(2 * BOX_ERROR * track.scale) ** 2] for track in tracks])
    variance = np.array([[track.motion.variance] for track in tracks]) + noise
    distance = np.square(centres(boxes) - centres(expected)).sum(-1) / variance
    growth = np.square(np.log(sides(boxes) / sides(expected)) / _SIZE_ERROR).sum(-1)
    # The tails are Student's: a box jumps when its object is half hidden. A vague track pays for that.
    return 4 * np.log1p(distance / 6) + 3 * np.log1p(growth / 4) + 0.7 * np.log(variance / noise)


def _look_cost(tracks: Sequence[Track], sightings: Sequence[Sighting]) -> Floats:
    looks = np.array([item.look for item in sightings])
    # A track that the user began has colours where a model may give embeddings, and those say nothing here.
    found = np.array(
        [unlikeness(t.look, looks) if t.look.size == looks.shape[1] else [0] * len(looks) for t in tracks]
    )
    usual = np.array([[track.unlikeness] for track in tracks])
    return _LOOK * np.log((np.maximum(found, usual) + _LEAST_UNLIKENESS) / (usual + _LEAST_UNLIKENESS))
