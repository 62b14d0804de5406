"""What decides the shape of a shape-and-motion network, and how it reads its memory."""

from dataclasses import dataclass
from typing import ClassVar

from masktrail.core.settings import choice, number

STRIDE = 16
HISTORY = 4
"""The masks that the motion module sees."""
KEY_WIDTH = 64


@dataclass(frozen=True)
class MotionSettings:
    """The object motion prediction module by itself. The defaults are the size `lite`."""

    motion_width: int = choice(16, 32, 64, 128)
    motion_side: int = choice(64, 96, 128, 192, 256, 384)
    """Of the square in which it sees an object's masks."""


@dataclass(frozen=True)
class ShapeMotionSettings(MotionSettings):
    """The defaults are the size `lite`."""

    RUN_TIME: ClassVar = (
        "top_k",
        "kernel",
        "memory_every",
        "memory_frames",
        "memory_last",
        "short_side",
        "focus",
    )
    IN_GRAPHS: ClassVar = "top_k", "kernel"

    backbone: str = choice("resnet18", "resnet50")
    """The key encoder. With `resnet50` the value encoder is a ResNet-18, and else four convolutions."""
    width: int = choice(96, 64, 128, 256, 512)
    """Of values and the decoder's first stage."""
    shape: bool = True
    constraint: bool = True
    refinement: bool = True
    """These two are parts of the shape module."""
    shape_width: int = choice(16, 32, 64)
    motion: bool = True

    top_k: int = number(20, 1, 100)
    kernel: float = number(7.0, 0, 1000)
    """The deviation of kernelized reading in cells of 16 pixels, or 0 for none."""
    memory_every: int = number(5, 1, 1000)
    memory_frames: int = number(8, 1, 200)
    """The most frames in memory, besides prompted ones."""
    memory_last: bool = True
    """Also remember the latest frame until the next."""
    short_side: int = number(480, 160, 2160)
    """Frames are seen at this size."""
    focus: int = number(160, 0, 1000)
    """See only the part of the frame around the objects, magnified until they are about so many pixels
    across. With 0, see the whole frame."""


SIZES = {
    "lite": ShapeMotionSettings(),
    "paper": ShapeMotionSettings(
        motion_width=128,
        motion_side=96,
        backbone="resnet50",
        width=512,
        shape_width=64,
        memory_frames=20,
        memory_last=False,
        focus=0,
    ),
}
