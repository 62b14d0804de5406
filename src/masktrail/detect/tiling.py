"""Cutting a frame into tiles, and making one list of what was seen in them."""

import math
import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from masktrail.core import Size
from masktrail.core.boxes import Floats, box_iou, common, frame_box, shared_area, sides
from masktrail.detect.sighting import Sighting

Tile = tuple[int, int, int, int]

_OVERLAP = 0.2
_STRETCH = 0.15
"""A tile may grow by this share to save a row or a column of them."""
_SEAM = 0.01
"""A box this near to its tile's edge, as a share of the tile's side, is taken to be cut by it."""
_TWINS = 0.7
"""The IoU above which two boxes of one view are one object. Those of two views agree less."""
_TWINS_ACROSS_VIEWS = 0.5


def tiles_of(size: Size, side: int) -> list[Tile]:
    """Equal, overlapping tiles of about `side` pixels or less that cover a frame."""
    return [(x0, y0, x1, y1) for y0, y1 in _spans(size[0], side) for x0, x1 in _spans(size[1], side)]


def merge(views: Sequence[tuple[Tile, Sequence[Sighting]]], size: Size) -> list[Sighting]:
    """Each object once, best first, from the sightings in several views of a frame.

    Two sightings are compared in the part of the frame that both views show. So a piece that a seam cut off
    matches the whole object from another view, and gives way to it. If no view has it whole, the pieces join.
    """
    found = sorted(((tile, item) for tile, items in views for item in items), key=lambda pair: -pair[1].score)
    if not found:
        return []
    tiles = np.array([tile for tile, _ in found], float)
    boxes = np.array([item.box for _, item in found])
    kinds = np.array([item.votes.argmax() for _, item in found])
    at_edge = np.abs(boxes - tiles) <= _SEAM * np.tile(sides(tiles), 2)
    cut = (at_edge & (tiles != frame_box(size))).any(1)
    free = np.ones(len(found), bool)

    def take_twins(index: int) -> list[int]:
        near = np.flatnonzero(free & (shared_area(boxes, boxes[index]) > 0))
        overlap = box_iou(common(boxes[near], tiles[index]), common(boxes[index], tiles[near]))
        lenient = (tiles[near] != tiles[index]).any(1) & (kinds[near] == kinds[index])
        twins = near[overlap > np.where(lenient, _TWINS_ACROSS_VIEWS, _TWINS)]
        free[twins] = False
        return twins.tolist()

    merged = []
    for first, (_, best) in enumerate(found):
        if not free[first]:
            continue
        free[first], group = False, [first]
        for member in group:
            # A whole sighting settles what the object is. Until there is one, each piece may lead to more.
            whole = [index for index in group if not cut[index] and found[index][1].score > best.score / 2]
            if whole:
                take_twins(min(whole))
                merged.append(replace(found[min(whole)][1], score=best.score))
                break
            group += take_twins(member) if found[member][1].score > best.score / 2 else []
        else:
            merged.append(_joined([found[index][1] for index in group], best))
    return merged


def _joined(pieces: Sequence[Sighting], best: Sighting) -> Sighting:
    pieces = [piece for piece in pieces if piece.score > best.score / 2]
    boxes: Floats = np.array([piece.box for piece in pieces])
    masks = [piece.mask for piece in pieces if piece.mask is not None]
    box = np.concatenate([boxes[:, :2].min(0), boxes[:, 2:].max(0)])
    return replace(best, box=box, mask=reduce(operator.or_, masks) if masks else None)


def _spans(length: int, side: int) -> list[tuple[int, int]]:
    overlap = _OVERLAP * side
    count = max(math.ceil((length - overlap) / (side - overlap) - _STRETCH), 1)
    step = (length - overlap) / count
    return [(round(index * step), round((index + 1) * step + overlap)) for index in range(count)]
