"""A part of the frame, and the grid of tokens that it is resampled to."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.core import Box, Mask, Size

TOKEN = 16
"""The side of a token, in pixels of the model's input."""

GRID_STEP = 4
"""Sides of grids are multiples of this, so that a runtime meets few shapes."""

_CERTAIN = 32.0

PixelBox = tuple[int, int, int, int]


@dataclass(frozen=True)
class Window:
    """`box` lies in a frame of `size`. `grid` is the rows and columns of tokens: even, and 8 or more."""

    box: PixelBox
    grid: tuple[int, int]
    size: Size

    @property
    def input_size(self) -> tuple[int, int]:
        """The width and height of the model's input."""
        return TOKEN * self.grid[1], TOKEN * self.grid[0]

    def part(self, tokens: PixelBox) -> "Window":
        """The window of this one's tokens x0, y0, x1, y1."""
        start, stop = np.reshape(self.box, (2, 2))
        corners = np.rint(start + np.reshape(tokens, (2, 2)) * (stop - start) / self.grid[::-1]).astype(int)
        return Window(
            tuple(corners.ravel().tolist()), (tokens[3] - tokens[1], tokens[2] - tokens[0]), self.size
        )

    def cut(self, pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """The model's input, from the frame."""
        x0, y0, x1, y1 = self.box
        return _resample(pixels[y0:y1, x0:x1], self.input_size)

    def shares(self, points: NDArray[np.floating]) -> NDArray[np.float32]:
        """Points (..., 2) of the frame, as shares of the window's width and height."""
        x0, y0, x1, y1 = self.box
        return ((points - (x0, y0)) / (x1 - x0, y1 - y0)).astype(np.float32)

    def logits_of(self, mask: Mask) -> NDArray[np.float32]:
        """A mask as logits that leave no doubt, the size of the model's input."""
        cover = _resample(mask.crop(self.box).astype(np.uint8) * 255, self.input_size)
        return np.where(cover > 127, np.float32(_CERTAIN), np.float32(-_CERTAIN))

    def in_frame(self, logits: NDArray[np.float32]) -> NDArray[np.float32]:
        """Logits of any resolution, resampled to the pixels of the frame that the window covers."""
        x0, y0, x1, y1 = self.box
        return cv2.resize(logits, (x1 - x0, y1 - y0), interpolation=cv2.INTER_CUBIC)

    def mask(self, logits: NDArray[np.float32]) -> Mask:
        """The mask that logits of any resolution describe."""
        return Mask.from_crop(self.in_frame(logits) > 0, self.box[0], self.box[1], self.size)

    def box_of(self, logits: NDArray[np.float32]) -> Box:
        """About the box of `mask(logits)`, for far less work."""
        x, y, columns, rows = cv2.boundingRect((logits > 0).view(np.uint8))
        x0, y0, x1, y1 = self.box
        across, down = (x1 - x0) / logits.shape[1], (y1 - y0) / logits.shape[0]
        return x0 + x * across, y0 + y * down, x0 + (x + columns) * across, y0 + (y + rows) * down

    def cuts_off(self, logits: NDArray[np.float32]) -> tuple[bool, ...]:
        """For the left, top, right and bottom: whether the mask meets that edge and the frame goes on."""
        edges = logits[:, 0], logits[0], logits[:, -1], logits[-1]
        limits = 0, 0, self.size[1], self.size[0]
        return tuple(
            side != limit and bool((edge > 0).any())
            for edge, side, limit in zip(edges, self.box, limits, strict=True)
        )


def _resample(pixels: NDArray[np.uint8], size: tuple[int, int]) -> NDArray[np.uint8]:
    # Halving is the only fast way to average, and plain interpolation skips no pixel below a ratio of two.
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        pixels = cv2.resize(
            pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2), interpolation=cv2.INTER_LINEAR
        )
    return cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR)
