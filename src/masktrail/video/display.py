"""From a decoded frame to the pixels that a player shows."""

from dataclasses import dataclass

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace, VideoReformatter
from numpy.typing import NDArray

from masktrail.core import Size
from masktrail.video import hdr
from masktrail.video.video import check_size

_UNSPECIFIED = 2


@dataclass(frozen=True)
class Orientation:
    """Any quarter turn or mirroring: swap the axes, then reverse either of the new ones."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    @classmethod
    def of(cls, frame: av.VideoFrame) -> "Orientation":
        matrix = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls()
        # The matrix sends (x, y) to (a x + c y, b x + d y). Its angle alone would lose the mirroring.
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        return cls(True, c < 0, b < 0) if abs(b) > abs(a) else cls(False, a < 0, d < 0)

    def size(self, stored: Size) -> Size:
        return (stored[1], stored[0]) if self.transpose else stored

    def apply(self, pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """The turned pixels, C-contiguous."""
        if self.transpose:
            pixels = cv2.transpose(pixels)
        if self.flip_x or self.flip_y:
            pixels = cv2.flip(pixels, -1 if self.flip_x and self.flip_y else int(self.flip_x))
        return np.ascontiguousarray(pixels)


@dataclass(frozen=True)
class Display:
    """How a stream is shown: scaled to `square_size`, which has square pixels, and then turned.

    The first frame decides, so a stream that changes resolution keeps one size and one set of coordinates.
    """

    square_size: Size
    orientation: Orientation

    @classmethod
    def of(cls, pixel_aspect: av.AVRational | None, first: av.VideoFrame, source: str) -> "Display":
        width = max(1, round(first.width * float(pixel_aspect or 1)))
        display = cls((first.height, width), Orientation.of(first))
        check_size(display.size, source)
        return display

    @property
    def size(self) -> Size:
        return self.orientation.size(self.square_size)

    def pixels(self, frame: av.VideoFrame, reformatter: VideoReformatter) -> NDArray[np.uint8]:
        """uint8 RGB (height, width, 3). A reader keeps one `reformatter`, which is slow to set up."""
        height, width = self.square_size
        rgb = reformatter.reformat(frame, width, height, "rgb24", src_colorspace=_assumed_matrix(frame))
        # A frame that was RGB already comes back as the decoder's own buffer, which later frames refer to.
        pixels = np.array(rgb.to_ndarray(), np.uint8, copy=True if rgb is frame else None, order="C")
        if frame.color_trc in hdr.TRANSFERS:
            hdr.tone_map(pixels, frame.color_trc)
        return self.orientation.apply(pixels)


def _assumed_matrix(frame: av.VideoFrame) -> Colorspace | None:
    """Players take untagged high-definition video as BT.709, where FFmpeg would take BT.601."""
    high_definition = frame.width >= 1280 or frame.height > 576
    return Colorspace.ITU709 if frame.colorspace == _UNSPECIFIED and high_definition else None
