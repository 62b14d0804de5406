"""Looking again when a mask is not where, or as large as, the object was expected.

The model joins an object to a twin that comes near, or leaves it for the twin. Asked again, and pointed at
the expected shape, it often tells them apart. That costs only decoding.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from masktrail.core import Mask
from masktrail.follow.course import Course
from masktrail.follow.shapes import covered, main_parts, sample_points
from masktrail.follow.sighting import Sighting
from masktrail.follow.whereabouts import Whereabouts
from masktrail.models.sam2 import Encoded, Point, Sam2
from masktrail.runtime import Handle

_TWO, _SWOLLEN, _PIECE, _SLIVER = 1.3, 1.15, 0.4, 0.15
"""Shares of the object's area: two objects, too much for one, a large piece, and too little to count."""
_LEAST_QUALITY, _CLEAR_QUALITY, _FIT_FOR_QUALITY = 0.5, 0.8, 0.33
_MOST_TRIALS = 3


def steered(
    network: Sam2, encoded: Encoded, conditioned: Handle, first: Mask, course: Course
) -> Iterator[Sighting]:
    """The masks for a click on the expected shape and one off the strays, and for the expected box."""
    points = sample_points(first, 200)
    away = points[np.argsort(course.distances(points))[-20]]
    for prompt, kinds, memory in (
        (np.array([course.heart(), away]), (Point.ON, Point.OFF), conditioned),
        (np.reshape(course.expected, (2, 2)), (Point.TOP_LEFT, Point.BOTTOM_RIGHT), None),
    ):
        [candidates] = network.decode_points(encoded, prompt[None], kinds, memory)
        for choice in np.flatnonzero(candidates.quality > _LEAST_QUALITY).tolist():
            yield Sighting.of(encoded, candidates, choice)


def told_apart(
    first: Sighting, alternatives: list[Sighting], whereabouts: Whereabouts, is_alike: Callable[[Mask], bool]
) -> Sighting | None:
    """A mask that keeps to the steady course, if what the `first` has beyond it is another thing.

    A wing that opens is off the course too. But it has no alibi, and the model keeps it on the bird.
    """
    course, parts = whereabouts.steady, main_parts(first.mask)
    shape = _cut_to_shape(first, course) if first.mask.area > course.most_area else None
    options = [first.without(first.mask - part) for part in parts if len(parts) > 1]
    options += [shape] if shape else []
    options += [item for item in alternatives if item.quality > _LEAST_QUALITY]
    fits = {option: fit for option in options if (fit := _fit(option, first.mask, course))}
    for option in sorted(fits, key=lambda option: -fits[option])[:_MOST_TRIALS]:
        mask = option.mask
        other = max(main_parts(first.mask - mask), key=lambda part: part.area)
        parted = mask in parts or (
            option is not shape and option.quality > max(first.quality, _CLEAR_QUALITY)
        )
        one_too_many = parted and (mask | other).area > _TWO * course.most_area
        # A limb can be traced to the wrong place, so a small piece counts only if it is more than is due.
        counts = other.area > _PIECE * course.area or (mask | other).area > course.most_area
        if (
            counts
            and is_alike(mask)
            and (whereabouts.is_twin(other) or (one_too_many and is_alike(other)))
            and not whereabouts.is_twin(mask)
        ):
            return replace(option, presence=first.presence, told_apart=True)
    return None


def _fit(option: Sighting, first: Mask, course: Course) -> float:
    """How well an option fills the expected shape. 0 unless it is far nearer than the rest of `first`."""
    mask, rest = option.mask, first - option.mask
    if min(mask.area, rest.area) < _SLIVER * course.area or mask.area > _SWOLLEN * course.most_area:
        return 0
    straying = course.straying(mask)
    if straying.mean() > course.straying(rest).mean() / 2 or np.median(straying) > course.leeway:
        return 0
    within = float(np.mean(np.exp(-2 * straying / course.leeway)))
    return covered(mask, course.points()) * within + _FIT_FOR_QUALITY * option.quality


def _cut_to_shape(first: Sighting, course: Course) -> Sighting:
    box = first.mask.box
    strays = course.distance_map(box) > course.leeway / 2
    return first.without(Mask.from_crop(strays & first.mask.crop(), box[0], box[1], first.mask.size))
