"""Checks on the numbers in a file that decide how much is allocated."""

from typing import Any

from masktrail.core import Size
from masktrail.video import LONGEST_SIDE

MOST_FRAMES = 10_000_000


def whole(value: Any) -> int:
    """An integer, however it is spelled: 3, 3.0 or "3"."""
    number = value if isinstance(value, int) else float(value)
    if number % 1:
        raise ValueError(f"{value} is not a whole number")
    if abs(number) >= 2**62:
        raise ValueError(f"{value} is too large")
    return int(number)


def frame_index(value: Any, first: int = 0) -> int:
    """The index from 0 of a frame numbered from `first`."""
    index = whole(value) - first
    if not 0 <= index <= MOST_FRAMES:
        raise ValueError(f"frame {index + first} is not between {first} and {MOST_FRAMES:,}")
    return index


def frame_size(height: Any, width: Any) -> Size:
    size = whole(height), whole(width)
    if not 0 < min(size) <= max(size) <= LONGEST_SIDE:
        raise ValueError(f"a frame's sides are from 1 to {LONGEST_SIDE} pixels, not {size[1]}x{size[0]}")
    return size
