"""Where a window goes, and how many tokens it gets."""

import math

import numpy as np

from masktrail.core import Box, Mask, Size
from masktrail.follow.presets import Preset
from masktrail.models.sam2 import Window
from masktrail.models.sam2.window import GRID_STEP

_LEAST_SIDE = 64
_LONGEST_ASPECT = 2.5
_CONTEXT = 1.8
_MOST_TOKENS_WITH_CONTEXT = 2304


def frame_box(box: Box, thickness: float, size: Size, preset: Preset) -> Window:
    """The window for an object of this `thickness` that is expected within `box`."""
    x0, y0, x1, y1 = box
    margin = preset.margin * math.sqrt(max((x1 - x0) * (y1 - y0), 1))
    # What a small object cannot use of the fewest tokens goes to its surroundings.
    least_side = max(preset.token_pixels * math.sqrt(preset.tokens[0]), _LEAST_SIDE)
    width, height = (max(side + 2 * margin, least_side) for side in (x1 - x0, y1 - y0))
    width, height = max(width, height / _LONGEST_ASPECT), max(height, width / _LONGEST_ASPECT)
    return window_at(((x0 + x1) / 2, (y0 + y1) / 2), width, height, thickness, size, preset)


def window_at(
    centre: tuple[float, float], width: float, height: float, thickness: float, size: Size, preset: Preset
) -> Window:
    """A window of about this width and height, moved and cut to lie in the frame."""
    (x0, x1), (y0, y1) = _fit(centre[0], width, size[1]), _fit(centre[1], height, size[0])
    # An outline is off by a share of a token's side, which costs IoU in proportion to side over thickness.
    # The cube root is what spends a given number of tokens, over many objects, for the least such loss.
    area = (x1 - x0) * (y1 - y0)
    wanted = min(preset.detail * (area / thickness**2) ** (1 / 3), area / preset.token_pixels**2)
    tokens = min(max(wanted, preset.tokens[0]), preset.tokens[1])
    aspect = max(x1 - x0, y1 - y0) ** 2 / area
    short = _grid_side(math.sqrt(tokens / max(aspect / preset.stretch, 1)))
    long = _grid_side(tokens / short)
    return Window((x0, y0, x1, y1), (short, long) if x1 - x0 > y1 - y0 else (long, short), size)


def with_context(window: Window) -> Window:
    """A larger window at the same scale. A prompt remembered in it shows more of what the object is not."""
    x0, y0, x1, y1 = window.box
    factor = float(np.clip(math.sqrt(_MOST_TOKENS_WITH_CONTEXT / math.prod(window.grid)), 1, _CONTEXT))
    left, right = _fit((x0 + x1) / 2, factor * (x1 - x0), window.size[1])
    top, bottom = _fit((y0 + y1) / 2, factor * (y1 - y0), window.size[0])
    grid = (
        _grid_side(window.grid[0] * (bottom - top) / (y1 - y0)),
        _grid_side(window.grid[1] * (right - left) / (x1 - x0)),
    )
    return Window((left, top, right, bottom), grid, window.size)


def thickness_of(mask: Mask) -> float:
    """Four times the area over the outline's length: the side of a square, or twice the width of a line."""
    pixels = np.pad(mask.crop(), 1)
    outline = np.count_nonzero(pixels[1:] != pixels[:-1]) + np.count_nonzero(pixels[:, 1:] != pixels[:, :-1])
    return 4 * mask.area / int(outline)


def widened(window: Window, sides: tuple[bool, ...], box: Box) -> Box:
    """`box` with half the window's extent added at each of its left, top, right and bottom `sides`."""
    x0, y0, x1, y1 = window.box
    reach = np.array([x0 - x1, y0 - y1, x1 - x0, y1 - y0]) / 2
    return tuple(np.clip(box + reach * sides, 0, window.size[::-1] * 2).tolist())


def _fit(centre: float, length: float, limit: int) -> tuple[int, int]:
    length = round(min(length, limit))
    start = min(max(round(centre - length / 2), 0), limit - length)
    return start, start + length


def _grid_side(tokens: float) -> int:
    return GRID_STEP * max(round(tokens / GRID_STEP), 2)
