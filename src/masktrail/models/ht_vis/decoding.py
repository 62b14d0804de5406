"""From the head's rows to objects: Fast NMS and spatial mask prediction."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.core import Mask, Size
from masktrail.core.boxes import box_iou

Floats = NDArray[np.floating]


def survivors(boxes: Floats, classes: NDArray[np.intp], threshold: float) -> NDArray[np.bool_]:
    """Fast NMS on boxes that come best first: a box that is suppressed still suppresses."""
    alive = np.ones(len(boxes), bool)
    order = np.argsort(boxes[:, 0])
    # Sorted from the left, a box can meet only those that start before it ends, so most pairs are never made.
    counts = (np.searchsorted(boxes[order, 0], boxes[order, 2]) - np.arange(len(boxes)) - 1).clip(0)
    left = np.repeat(np.arange(len(boxes)), counts)
    right = left + 1 + np.arange(left.size) - np.repeat(np.cumsum(counts) - counts, counts)
    first, second = order[left], order[right]
    twins = (classes[first] == classes[second]) & (box_iou(boxes[first], boxes[second]) > threshold)
    alive[np.maximum(first, second)[twins]] = False
    return alive


@dataclass(frozen=True)
class Masks(Sequence[Mask]):
    """The arguments of `assemble_mask` by object. A mask is drawn when it is asked for, as most never are."""

    bases: Floats
    cell: Floats
    coefficients: Floats
    boxes: Floats
    size: Size

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, row: Any) -> Any:
        return assemble_mask(self.bases, self.cell, self.coefficients[row], self.boxes[row], self.size)


def assemble_mask(bases: Floats, cell: Floats, coefficients: Floats, box: Floats, size: Size) -> Mask:
    """Each quadrant of the box mixes `bases` (rows, columns, bases) with its own `coefficients`.

    A basis pixel covers `cell` (x, y) of the frame's. Mixing comes before enlarging, as both are linear.
    """
    start = np.minimum(np.rint(box[:2]), np.subtract(size[::-1], 1)).astype(int)
    extent = np.maximum(np.rint(box[2:]).astype(int) - start, 1)
    (left, top), (right, bottom) = (start // cell - 1).clip(0).astype(int), (box[2:] // cell + 2).astype(int)
    mixed = bases[top:bottom, left:right] @ coefficients.reshape(4, -1).T
    matrix = np.column_stack([np.diag(1 / cell), (start + 0.5) / cell - 0.5 - (left, top)])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    inside = cv2.warpAffine(mixed, matrix, extent.tolist(), None, flags, cv2.BORDER_REPLICATE) > 0
    x, y = extent // 2
    pixels = np.block([[inside[:y, :x, 0], inside[:y, x:, 1]], [inside[y:, :x, 2], inside[y:, x:, 3]]])
    # Where the model sees no outline, the box is all that is known.
    return Mask.from_crop(pixels if pixels.any() else ~pixels, start[0], start[1], size)
