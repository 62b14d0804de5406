"""Masks to polygons and back, without losing a pixel.

A polygon covers the pixels whose centres lie inside it or on it. Our outlines run through the centres of the
outermost pixels, where the tools that round or truncate points before filling expect them. A hole is joined
to its outline by a cut of no width.
"""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from masktrail.core import Box, Mask, Size

Points = NDArray[np.float64]
"""(n, 2): x and y in pixels."""

CUTS = "a polygon cannot have holes or separate parts, so they are joined to it by cuts of no width"

# Just short of the centre, so that rounding and truncating both give the pixel itself.
_CENTRE = 0.48
_SLACK = 0.035
# Rings come in the order of the rows, so the latest points are the near ones.
_MOST_COMPARED = 2048


def outlines(mask: Mask) -> tuple[list[Points], bool]:
    """A polygon for each separate part of a mask that is not empty, and whether any has a hole."""
    x0, y0, _, _ = box = mask.box
    crop = mask.crop(box).view(np.uint8)
    contours, [hierarchy] = cv2.findContours(crop, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE, offset=(x0, y0))
    parts: dict[int, list[Points]] = {index: [] for index in np.flatnonzero(hierarchy[:, 3] < 0).tolist()}
    for index, parent in enumerate(hierarchy[:, 3].tolist()):
        parts[index if parent < 0 else parent].append(contours[index][:, 0] + _CENTRE)
    return [joined(rings) for rings in parts.values()], len(parts) < len(contours)


def joined(rings: list[Points]) -> Points:
    """One polygon, of three points or more, that goes out to each ring and back along the same line."""
    if len(rings) == 1 and len(rings[0]) >= 3:
        return rings[0]
    # Each ring hangs on the nearest of the points before it, so that the cuts stay short.
    route = np.concatenate(rings)
    starts = np.cumsum([0, *map(len, rings)])
    detours: dict[int, list[tuple[int, int]]] = {}
    for number, points in enumerate(rings[1:], 1):
        first = max(int(starts[number]) - _MOST_COMPARED, 0)
        host = first + int(
            np.square(route[first : starts[number]] - points.mean(axis=0)).sum(axis=1).argmin()
        )
        entry = int(np.square(points - route[host]).sum(axis=1).argmin())
        detours.setdefault(host, []).append((number, entry))
    visited: list[Points] = []
    stack: list[int | Points] = [*range(starts[1] - 1, -1, -1)]
    while stack:
        step = stack.pop()
        visited.append(route[step] if isinstance(step, int) else step)
        for number, entry in detours.get(step, ()) if isinstance(step, int) else ():
            ring = np.roll(np.arange(starts[number], starts[number + 1]), -entry).tolist()
            # A point off the pixel centres keeps the cut from counting as a line of the object.
            bend = np.floor((visited[-1] + route[ring[0]]) / 2) + 0.25
            stack += [visited[-1], bend, route[ring[0]], *ring[::-1], bend]
    return np.array(visited * (3 if len(visited) < 3 else 1))


def filled(points: ArrayLike, size: Size) -> tuple[Box, Mask]:
    """A polygon's box and mask, by the even-odd rule. Raises ValueError for malformed points."""
    start = np.array(points, float)
    if start.ndim != 2 or start.shape[1] != 2 or len(start) < 3 or not (np.abs(start) < 1e5).all():
        raise ValueError("a polygon is three or more x, y points near the frame")
    centred = (np.abs(start % 1 - 0.5) < _SLACK).all(axis=1)
    start[centred] = np.floor(start[centred]) + 0.5
    end = np.roll(start, -1, axis=0)
    on_centres = centred & np.roll(centred, -1)
    mask = _inside(start, end, size) | _along(start[on_centres], end[on_centres], size)
    (x0, y0), (x1, y1) = start.min(axis=0).tolist(), start.max(axis=0).tolist()
    return mask.box if mask.area else (x0, y0, x1, y1), mask


def _inside(start: Points, end: Points, size: Size) -> Mask:
    """Each crossing of a side with a column's centre line begins or ends a run."""
    # Going left to right makes the two ways along a cut cross at the very same point, and cancel.
    backwards = start[:, :1] > end[:, :1]
    left, right = np.where(backwards, end, start), np.where(backwards, start, end)
    first, last = (np.ceil(side[:, 0] - 0.5).clip(0, size[1]).astype(np.int64) for side in (left, right))
    side, step = _spread(last - first)
    column, (width, height) = first[side] + step, (right - left)[side].T
    y = left[side, 1] + (column + 0.5 - left[side, 0]) * height / width
    crossings = np.sort(column * size[0] + np.ceil(y - 0.5).clip(0, size[0]).astype(np.int64))
    return _from_edges(crossings, size)


def _along(start: Points, end: Points, size: Size) -> Mask:
    """The pixels on sides that run from one pixel's centre to another's."""
    change = (end - start).astype(np.int64)
    steps = np.gcd(change[:, 0], change[:, 1])
    side, step = _spread(steps + 1)
    x, y = (
        np.floor(start[side]).astype(np.int64) + change[side] // steps.clip(1)[side, None] * step[:, None]
    ).T
    offsets = np.unique((x * size[0] + y)[(x >= 0) & (x < size[1]) & (y >= 0) & (y < size[0])])
    return _from_edges(np.column_stack([offsets, offsets + 1]).ravel(), size)


def _spread(counts: NDArray[np.int64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each index as often as its count, and beside it 0, 1, 2 and so on."""
    index = np.repeat(np.arange(len(counts)), counts)
    return index, np.arange(len(index)) - (np.cumsum(counts) - counts)[index]


def _from_edges(edges: NDArray[np.int64], size: Size) -> Mask:
    return Mask.from_rle(size, np.diff(edges, prepend=0, append=size[0] * size[1]).tolist())
