"""Frames that a program hands to a session."""

import numpy as np
from numpy.typing import NDArray

from masktrail.core import MasktrailError, Picture
from masktrail.video.video import DEFAULT_FPS, check_size


def next_picture(given: Picture | NDArray[np.uint8], last: Picture | None) -> Picture:
    """The picture that follows `last`. Bare pixels are copied, as cameras' libraries reuse their buffers."""
    if not isinstance(given, Picture):
        index, time = (last.index + 1, last.time + 1 / DEFAULT_FPS) if last else (0, 0.0)
        given = Picture(index, time, np.array(given, order="C"))
    pixels = given.pixels
    if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,) or not pixels.size:
        raise MasktrailError(f"a frame is uint8 RGB (height, width, 3), not {pixels.dtype} {pixels.shape}")
    check_size(given.size, f"frame {given.index}")
    return given
