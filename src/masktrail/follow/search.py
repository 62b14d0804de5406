"""Sweeping the whole frame for objects that are lost."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from masktrail.core import Mask, Picture, Size
from masktrail.follow.course import Course
from masktrail.follow.framing import window_at
from masktrail.follow.presets import Preset
from masktrail.follow.shapes import main_parts
from masktrail.follow.sighting import Sighting
from masktrail.follow.target import PATIENCE, TO_BE_FOUND, Target
from masktrail.models.sam2 import Window

_TILE_IN_OBJECTS = 12
_SMALLEST_TILE = 256
_TILE_TOKENS = 784
"""With these an object spans about two tokens of a tile, which is enough to notice it."""


def search(
    lost: Mapping[int, Target], picture: Picture, others: Sequence[Mask], preset: Preset
) -> dict[int, Sighting]:
    """Take sweeps one tile further, and give the objects found. `others` are the masks of those in view.

    Objects that have long been gone take turns at one tile a frame, so that they do not slow the rest.
    """
    due = [id_ for id_, target in lost.items() if target.unseen <= PATIENCE]
    due += sorted(lost.keys() - due, key=lambda id_: -lost[id_].waited)[:1]
    for target in lost.values():
        target.waited += 1
    found: dict[int, Sighting] = {}
    for id_ in due:
        target, masks = lost[id_], [*others, *(item.mask for item in found.values())]
        tiles = _tiles(target.course, picture.size, preset)
        glimpse = target.glance(tiles[target.searches % len(tiles)])
        target.searches, target.waited = target.searches + 1, 0
        # From afar the model marks every look-alike at once, so each part is weighed by itself.
        parts = {
            part: target.evidence(replace(glimpse, mask=part), masks) for part in main_parts(glimpse.mask)
        }
        if parts and max(parts.values()) > 0:
            sighting = target.look_around(target.course.moved_to(max(parts, key=parts.__getitem__)))
            if target.evidence(sighting, masks) > TO_BE_FOUND:
                found[id_] = sighting
    return found


def _tiles(course: Course, size: Size, preset: Preset) -> list[Window]:
    """Windows that cover the frame and overlap by the object's size, the nearest to its course first."""
    side = max(_TILE_IN_OBJECTS * course.extent, _SMALLEST_TILE)
    counts = (max(math.ceil((length - course.extent) / (side - course.extent)), 1) for length in size)
    rows, columns = (
        np.linspace(side / 2, length - side / 2, count) for length, count in zip(size, counts, strict=True)
    )
    expected = np.reshape(course.box, (2, 2)).mean(axis=0)
    centres = sorted(((x, y) for y in rows for x in columns), key=lambda centre: math.dist(centre, expected))
    tokens = min(preset.tokens[1], _TILE_TOKENS)
    return [
        window_at(centre, side, side, 1, size, replace(preset, tokens=(tokens, tokens))) for centre in centres
    ]
