"""One encoded window for several neighbours, of which each takes its own part."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from masktrail.core.boxes import Floats, sides
from masktrail.models.sam2 import Encoded, Sam2, Window
from masktrail.models.sam2.window import GRID_STEP

_MOST_TOKENS = 3072
_WINDOW_COST, _OBJECT_COST = 30, 0.7
"""What starting on a window costs, and following one object in one token, in tokens encoded."""
_WORTH = 0.9


def encode_together(
    network: Sam2, pixels: NDArray[np.uint8], windows: Sequence[Window]
) -> Iterator[tuple[int, Encoded]]:
    """For each place in `windows`, a window that holds that one at the same scale or a finer."""
    for members, shared in plan_sharing(windows):
        encoded = network.encode(pixels, shared)
        for member in members:
            yield member, encoded.part(part_for(windows[member], shared)) if len(members) > 1 else encoded


def plan_sharing(windows: Sequence[Window]) -> list[tuple[list[int], Window]]:
    """Groups of places in `windows`, each with its window. A window joins a group if that is less work."""
    groups: list[tuple[list[int], Window]] = []
    regions = np.empty((0, 4))
    for place, window in sorted(enumerate(windows), key=lambda item: -np.prod(item[1].grid)):
        savings = {}
        meeting = (regions[:, :2] < window.box[2:]).all(1) & (regions[:, 2:] > window.box[:2]).all(1)
        for row in np.flatnonzero(meeting).tolist():
            members = [windows[member] for member in groups[row][0]]
            if joint := _around([*members, window]):
                apart = _cost(groups[row][1], members) + _cost(window, [window])
                savings[row, joint] = _WORTH * apart - _cost(joint, [*members, window])
        if max(savings.values(), default=0) > 0:
            row, joint = max(savings, key=savings.__getitem__)
            groups[row], regions[row] = ([*groups[row][0], place], joint), joint.box
        else:
            groups.append(([place], window))
            regions = np.vstack([regions, window.box])
    return groups


def part_for(window: Window, shared: Window) -> tuple[int, int, int, int]:
    """The tokens x0, y0, x1, y1 of `shared` that stand in for `window`. Their edges lie on whole pixels."""
    token, grid = _token(shared), np.array(shared.grid[::-1])
    start, stop = (np.reshape(window.box, (2, 2)) - shared.box[:2]) / token
    count = (GRID_STEP * np.ceil((stop - start) / GRID_STEP - 0.25)).clip(2 * GRID_STEP, grid)
    first = (2 * np.rint((start + stop - count) / 4)).clip(0, grid - count)
    # An object at the edge of the frame needs its window to reach that edge.
    first = np.where(start < 1, 0, np.where(stop > grid - 1, grid - count, first))
    return tuple(np.concatenate([first, first + count]).astype(int).tolist())


def _around(windows: Sequence[Window]) -> Window | None:
    """The window that holds these at the finest of their scales, unless it would be too large."""
    boxes, size = np.array([window.box for window in windows]), windows[0].size
    start, stop, limit = boxes[:, :2].min(0), boxes[:, 2:].max(0), np.array(size[::-1])
    # Tokens are multiples of half a pixel, so any even number of them is a whole number of pixels.
    token = np.maximum(np.rint(2 * np.min([_token(window) for window in windows], 0)), 1) / 2
    grid = GRID_STEP * np.maximum(np.ceil((stop - start) / token / GRID_STEP), 2)
    if (grid * token > limit).any() or grid.prod() > _MOST_TOKENS:
        return None
    first = ((start + stop - grid * token) // 2).clip(0, limit - grid * token)
    box = tuple(np.concatenate([first, first + grid * token]).astype(int).tolist())
    return Window(box, (int(grid[1]), int(grid[0])), size)


def _token(window: Window) -> Floats:
    """The width and height of a token, in pixels of the frame."""
    return sides(np.array(window.box, float)) / window.grid[::-1]


def _cost(shared: Window, members: Sequence[Window]) -> float:
    looked_at = sum(sides(np.array(part_for(member, shared))).prod() for member in members)
    return _WINDOW_COST + shared.grid[0] * shared.grid[1] + _OBJECT_COST * looked_at
