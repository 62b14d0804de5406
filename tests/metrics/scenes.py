"""Small clips of rectangles."""

from pathlib import Path

import numpy as np

from masktrail.core import Clip, Frame, Instance, Mask

SIZE = 40, 200


def thing(id, x=0, width=20, *, masks=True, **fields):
    """A rectangle 10 pixels high, so that IoU follows from `x` and `width` alone."""
    mask = Mask.from_crop(np.ones((10, width), bool), x, 10, SIZE) if masks else None
    return Instance(id, (x, 10, x + width, 20), mask, **fields)


def clip(*frames, name="clip", indices=None, names=None, size=SIZE, **fields):
    """Each frame is a list of instances."""
    indices = indices or range(len(frames))
    names = names or [None] * len(frames)
    listed = [Frame(i, tuple(f), size, name=n) for i, f, n in zip(indices, frames, names, strict=True)]
    return Clip(name, listed, Path(name), **fields)
