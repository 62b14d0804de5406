"""One frame: its pixels, and the objects in it."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from masktrail.core.mask import Mask

Box = tuple[float, float, float, float]
"""x0, y0, x1, y1 in pixels, the far edges excluded."""

Size = tuple[int, int]
"""Height and width in pixels."""

DEFAULT_LABEL = "object"


@dataclass(frozen=True, slots=True)
class Instance:
    """One object in one frame. `id` names the object throughout its video, and is at least 1.

    `mask` is None where the labels are boxes only. A `crowd` is a region that scoring ignores.
    `model_labelled` says that a model drew the mask or the box.
    """

    id: int
    box: Box
    mask: Mask | None = None
    label: str = DEFAULT_LABEL
    score: float = 1.0
    crowd: bool = False
    model_labelled: bool = False

    def __post_init__(self) -> None:
        x0, y0, x1, y1 = self.box
        if self.id < 1:
            raise ValueError(f"an object's id is 1 or more, not {self.id}")
        if not (math.isfinite(x0 + y0 + x1 + y1) and x0 <= x1 and y0 <= y1):
            raise ValueError(f"{self.box} is not a box x0, y0, x1, y1")
        if not math.isfinite(self.score):
            raise ValueError(f"{self.score} is not a score")


@dataclass(frozen=True, slots=True)
class Frame:
    """The objects present in frame `index`, counted from 0 at the start of the video.

    `size` and `time` (seconds from the first frame) are None where the source does not give them. `name` is
    the image's file name where the frame is an image of its own.
    """

    index: int
    instances: tuple[Instance, ...] = ()
    size: Size | None = None
    time: float | None = None
    name: str | None = None
    camera: tuple[float, ...] | None = None
    """The affine map from the first frame's pixels to this frame's, as six numbers, row by row."""


@dataclass(frozen=True, eq=False, slots=True)
class Picture:
    """A frame as a player shows it: `pixels` is uint8 RGB (height, width, 3). The rest is as in `Frame`."""

    index: int
    time: float
    pixels: NDArray[np.uint8] = field(repr=False)
    name: str | None = None

    @property
    def size(self) -> Size:
        return self.pixels.shape[0], self.pixels.shape[1]
