"""What decides the shape of an HT-VIS network, and how its output is read."""

from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from masktrail.core import Size
from masktrail.core.settings import choice, number

STRIDES = 8, 16, 32, 64, 128
"""Of P3 to P7, which the paper calls M5 to M1."""
MULTIPLE = 32
"""The sides of the network's input are multiples of this."""
PADDING = 124, 116, 104


@dataclass(frozen=True)
class HtVisSettings:
    """The defaults are the size `lite`."""

    RUN_TIME: ClassVar = "use_memory", "levels", "longest_side", "min_score", "nms", "most_objects"
    IN_GRAPHS: ClassVar = ("use_memory",)

    backbone: str = choice("resnet18", "resnet50")
    """`resnet18` ends in two narrow blocks in place of its last stage."""
    width: int = choice(64, 32, 96, 128, 192, 256)
    """Of the pyramid and the head."""
    depth: int = number(1, 1, 4)
    """The layers in the classification and tracking towers. The regression tower has one more."""
    group_norm: bool = False
    """Group norm in the towers. Without it there is batch norm in the pyramid."""
    align_groups: int = choice(1, 2, 4)
    bases: int = number(8, 1, 64)
    fine_bases: bool = True
    """Draw the basis masks at stride 4 with the first stage's help, and not at stride 8."""
    embedding: int = number(32, 8, 1024)
    compensation: str = choice("phoc", "shoc", "none")
    level: int = number(3, 1, 5)
    """The level that offset compensation rebuilds, from M1, the coarsest, to M5."""
    memory: bool = True
    memory_width: int = number(16, 4, 1024)
    """As wide as the embedding, the ConvLSTM replaces it, as in the paper. Else it is a residual branch."""

    use_memory: bool = True
    """False switches a trained memory off, as in table 7."""
    levels: int = number(5, 1, 5)
    """How many of the finest levels detect. One too coarse for the training crops has learnt nothing."""
    longest_side: int = number(0, 0, 4096)
    """Larger frames are shrunk to this. With 0, frames are seen as they are."""
    min_score: float = number(0.3, 0.01, 1)
    nms: float = number(0.5, 0.05, 1)
    most_objects: int = number(500, 1, 2000)
    """In a frame or a tile."""

    @property
    def basis_stride(self) -> int:
        return 4 if self.fine_bases else 8

    @property
    def compensated(self) -> int:
        """The place of `level` in `STRIDES`."""
        return len(STRIDES) - self.level


SIZES = {
    "lite": HtVisSettings(),
    "paper": HtVisSettings(
        backbone="resnet50",
        width=256,
        depth=2,
        group_norm=True,
        align_groups=4,
        bases=32,
        fine_bases=False,
        embedding=512,
        memory_width=64,
        nms=0.3,
    ),
}


def grid_of(size: Size, stride: int) -> Size:
    """The rows and columns of a level, for an input of `size`."""
    return -(-size[0] // stride), -(-size[1] // stride)


@lru_cache(8)
def locations(size: Size) -> NDArray[np.float32]:
    """x, y and stride (locations, 3) for each row of the head's output, level by level."""
    levels = []
    for stride in STRIDES:
        y, x = (np.indices(grid_of(size, stride)).reshape(2, -1) + 0.5) * stride
        levels.append(np.column_stack([x, y, np.full_like(x, stride)]))
    return np.concatenate(levels, dtype=np.float32)


def carried(settings: HtVisSettings, size: Size) -> dict[str, tuple[int, ...]]:
    """The shapes of the features that one frame of `size` hands to the next."""
    shapes: dict[str, tuple[int, ...]] = {}
    if settings.compensation != "none":
        shapes["level"] = 1, settings.width, *grid_of(size, STRIDES[settings.compensated])
    if settings.memory and settings.use_memory:
        shapes["memory"] = 1, 4 * settings.memory_width, *grid_of(size, STRIDES[0])
    return shapes
