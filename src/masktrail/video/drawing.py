"""Objects drawn on a picture. Each is drawn within its own box, so the cost follows its area."""

import colorsys
import math

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.core import Box, Frame, Mask
from masktrail.video.tags import caption, plate

_TINT = 0.4
# With more objects than this, tags of full size would hide them.
_CROWD = 30
_GOLDEN_RATIO = (math.sqrt(5) - 1) / 2


def colour(object_id: int) -> tuple[int, int, int]:
    """The RGB colour of an id, the same in every run. Ids that are close get hues that are far apart."""
    hue = (0.52 + (object_id - 1) * _GOLDEN_RATIO) % 1
    saturation = (0.85, 0.55, 1.0)[(object_id - 1) // 5 % 3]
    red, green, blue = (round(255 * part) for part in colorsys.hsv_to_rgb(hue, saturation, 1))
    return red, green, blue


def draw(pixels: NDArray[np.uint8], frame: Frame) -> NDArray[np.uint8]:
    """A copy of the RGB `pixels` with the masks, boxes and tags of `frame`."""
    canvas = pixels.copy()
    paint(canvas, pixels, frame, len(frame.instances))
    return canvas


def paint(canvas: NDArray[np.uint8], pixels: NDArray[np.uint8], frame: Frame, room_for: int) -> None:
    """As `draw`, onto a `canvas` copied from `pixels`, with tags small enough for `room_for` objects.

    Masks cover whatever has been drawn on the canvas since it was copied.
    """
    width = line_width(canvas)
    for instance in frame.instances:
        if instance.mask is None:
            x0, y0, x1, y1 = _box_within(canvas, instance.box)
            cv2.rectangle(canvas, (x0 - 1, y0 - 1), (x1, y1), colour(instance.id), width)
        else:
            _paint_mask(canvas, pixels, instance.mask, colour(instance.id), width)
    for instance in frame.instances:
        text = caption(instance.id, instance.label)
        paint_text(canvas, text, instance.box, colour(instance.id), small=room_for > _CROWD)


def paint_text(
    canvas: NDArray[np.uint8], text: str, box: Box, rgb: tuple[int, int, int], *, small: bool = False
) -> None:
    """Put `text` on a coloured plate above `box`, or below it at the top of the frame."""
    side = max(canvas.shape[:2])
    tag = plate(text, rgb, max(9, side // 160) if small else max(12, side // 80))
    rows, columns = min(tag.shape[0], canvas.shape[0]), min(tag.shape[1], canvas.shape[1])
    x0, y0, x1, y1 = _box_within(canvas, box)
    gap = 2 * line_width(canvas)
    top = y0 - gap - rows
    if top < 0:
        top = y1 + gap if y1 + gap + rows <= canvas.shape[0] else 0
    left = min(max((x0 + x1 - columns) // 2, 0), canvas.shape[1] - columns)
    canvas[top : top + rows, left : left + columns] = tag[:rows, :columns]


def line_width(canvas: NDArray[np.uint8]) -> int:
    """Lines and text grow with the frame, as a larger frame is shrunk more to fit a screen."""
    return max(1, round(max(canvas.shape[:2]) / 720 + 0.4))


def _box_within(canvas: NDArray[np.uint8], box: Box) -> list[int]:
    limits = (canvas.shape[1], canvas.shape[0]) * 2
    return [round(min(max(edge, 0), limit)) for edge, limit in zip(box, limits, strict=True)]


def _paint_mask(
    canvas: NDArray[np.uint8], pixels: NDArray[np.uint8], mask: Mask, rgb: tuple[int, int, int], width: int
) -> None:
    if mask.size != canvas.shape[:2]:
        raise ValueError(f"a mask of size {mask.size} cannot be drawn on a picture of {canvas.shape[:2]}")
    x0, y0, x1, y1 = mask.box
    x0, y0 = max(x0 - width, 0), max(y0 - width, 0)
    x1, y1 = min(x1 + width, mask.size[1]), min(y1 + width, mask.size[0])
    inside, region = mask.crop((x0, y0, x1, y1)).view(np.uint8), canvas[y0:y1, x0:x1]
    solid = cv2.repeat(np.full((1, x1 - x0, 3), rgb, np.uint8), y1 - y0, 1)
    # The outline lies outside the mask, so that it does not hide an object of a few pixels.
    grown = cv2.dilate(inside, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * width + 1,) * 2))
    cv2.copyTo(cv2.addWeighted(pixels[y0:y1, x0:x1], 1 - _TINT, solid, _TINT, 0), inside, region)
    cv2.copyTo(solid, grown - inside, region)
