"""What each location of the head should say about a shot, by the rules of FCOS that SipMask keeps."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from masktrail.core.boxes import Floats, box_area, box_at, centres, sides
from masktrail.models.ht_vis.settings import STRIDES, locations
from masktrail.motion import invert, move_points
from masktrail.train.data.canvas import Random
from masktrail.train.data.corpus import within
from masktrail.train.ht_vis.filming import Director, Shot
from masktrail.train.ht_vis.recipes import HtVisRecipe
from masktrail.train.task import Batch

_CENTRE_RADIUS = 1.5
REACH = 8
"""A level answers for boxes whose farthest side is from half of so many of its strides to all of them."""
_SURROUND = 1.4
"""No other object has its centre in a labelled box grown by this, short of hiding it."""


def draw_batch(director: Director, recipe: HtVisRecipe, classes: Sequence[str], random: Random) -> Batch:
    """By frame: `pixels`, `slots`, the place of its `previous` frame, and by location and class `known`.

    By positive location: `positives` (frame, location, class, slot, the row of `references` with its object
    or -1) and `boxes`. By object of a pair's first frame: `references` (frame, x, y).
    """
    pairs = int(recipe.batch * recipe.pairs / 2)
    clips = [director.film(random, frames) for frames in [2] * pairs + [1] * (recipe.batch - 2 * pairs)]
    places = locations(director.size)
    previous: list[int] = []
    references: list[tuple[float, ...]] = []
    positives, boxes, known = [], [], []
    for clip in clips:
        first, rows = len(previous), dict[int, int]()
        for frame, shot in enumerate(clip, first):
            previous.append(first)
            actors = [actor for actor in shot.actors if actor.clear]
            owners = assign(places, np.reshape([actor.box for actor in actors], (-1, 4)))
            known.append(known_places(shot, places[:, :2], classes) | (owners >= 0)[:, None])
            for place in np.flatnonzero(owners >= 0):
                actor = actors[owners[place]]
                positives.append(
                    (frame, place, classes.index(actor.label), actor.slot, rows.get(actor.identity, -1))
                )
                boxes.append(actor.box)
            for actor in shot.actors if frame < first + len(clip) - 1 else ():
                rows[actor.identity] = len(references)
                references.append(
                    (frame, *centres(actor.box) + sides(actor.box) * random.uniform(-0.05, 0.05, 2))
                )
    views = [shot.view for clip in clips for shot in clip]
    return {
        "pixels": np.stack([view.pixels for view in views]),
        "slots": np.stack([view.slots for view in views], dtype=np.int32),
        "previous": np.array(previous),
        "known": np.stack(known),
        "positives": np.array(positives, np.int64).reshape(-1, 5),
        "boxes": np.array(boxes, np.float32).reshape(-1, 4),
        "references": np.array(references, np.float32).reshape(-1, 3),
        "places": places.copy(),
    }


def assign(places: NDArray[np.float32], boxes: Floats) -> NDArray[np.intp]:
    """For each location, the row of the box that it is to find, or -1. The smallest box wins a conflict."""
    if not len(boxes):
        return np.full(len(places), -1)
    points, strides = places[:, None, :2], places[:, 2:]
    distances = np.concatenate([points - boxes[:, :2], boxes[:, 2:] - points], -1)
    central = (np.abs(points - centres(boxes)) < _CENTRE_RADIUS * strides[..., None]).all(-1)
    reach = distances.max(-1) / strides
    suits = ((reach >= REACH / 2) | (strides == STRIDES[0])) & ((reach <= REACH) | (strides == STRIDES[-1]))
    areas = np.where(central & suits & (distances.min(-1) > 0), box_area(boxes), np.inf)
    return np.where(np.isfinite(areas.min(1)), areas.argmin(1), -1)


def known_places(shot: Shot, points: NDArray[np.float32], classes: Sequence[str]) -> NDArray[np.bool_]:
    """(locations, classes): where the lack of a label means that there is no object.

    Elsewhere the classification loss is zero, so an unlabelled object is never taught as background.
    """
    boxes = np.reshape([actor.box for actor in shot.actors], (-1, 4))
    clear = np.array([actor.clear for actor in shot.actors], bool)
    surely = shot.backdrop | within(points, box_at(centres(boxes), _SURROUND * sides(boxes))[clear])
    complete = shot.example.knows(move_points(invert(shot.matrix), points))
    labelled = np.array([name in shot.example.classes for name in classes])
    return (surely[:, None] | complete[:, None] & labelled) & ~within(points, boxes[~clear])[:, None]
