"""Masks for boxes. Each object is seen at a scale that suits it, and neighbours share an encoded window."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from masktrail.core import Mask, Size
from masktrail.core.boxes import Floats, box_iou
from masktrail.models.sam2.network import Candidates, Point, Sam2
from masktrail.models.sam2.window import GRID_STEP, TOKEN, Window

_OBJECT_SIDE = 96, 320
"""The least and the most pixels of the model's input for the root of a box's area."""
_ZOOM = 1.5
_MARGIN = 0.3
_GRID_SIDES = 16, 40
"""With fewer tokens than these a side, the model lacks the context that it learnt with."""
_WINDOW_COST, _DECODER_COST = 50, 0.1
"""What starting on a window costs, and decoding one token for one object, in tokens encoded."""
_BATCH = 8


def masks_for_boxes(model: Sam2, pixels: NDArray[np.uint8], boxes: ArrayLike) -> list[Mask]:
    """A mask for each of `boxes` (objects, 4). It is empty only if the box lies outside the frame."""
    size = pixels.shape[0], pixels.shape[1]
    boxes = np.reshape(boxes, (-1, 4)).clip(0, size[::-1] * 2).astype(float)
    masks = []
    for window, members in plan_windows(boxes, size):
        encoded = model.encode(pixels, window)
        for start in range(0, len(members), _BATCH):
            batch = members[start : start + _BATCH]
            corners = boxes[batch].reshape(-1, 2, 2)
            found = model.decode_points(encoded, corners, (Point.TOP_LEFT, Point.BOTTOM_RIGHT))
            masks += [(i, _mask(window, item, boxes[i])) for i, item in zip(batch, found, strict=True)]
    return [mask for _, mask in sorted(masks, key=lambda pair: pair[0])]


def plan_windows(boxes: Floats, size: Size) -> Iterator[tuple[Window, list[int]]]:
    """Windows, each with the rows of `boxes` that it serves. A box joins a window if that is less work."""
    extents = np.maximum(boxes[:, 2:] - boxes[:, :2], 4)
    roots = np.sqrt(extents.prod(1))
    zooms = (_ZOOM * roots).clip(*_OBJECT_SIDE) / roots
    reaches = boxes + _MARGIN * roots[:, None] * (-1, -1, 1, 1)
    groups: list[list[int]] = []
    regions, scales = np.empty((0, 4)), np.empty(0)
    for index in np.argsort(boxes[:, 0], kind="stable").tolist():
        reach, zoom = reaches[index], zooms[index]
        joint = np.hstack([np.minimum(regions[:, :2], reach[:2]), np.maximum(regions[:, 2:], reach[2:])])
        joint_scales, counts = np.maximum(scales, zoom), np.array([len(group) for group in groups])
        saving = (
            _cost(regions, scales, counts) + _cost(reach, zoom, 1) - _cost(joint, joint_scales, counts + 1)
        )
        saving[(_grid(joint, joint_scales) > _GRID_SIDES[1]).any(1)] = 0
        if saving.max(initial=0) > 0:
            best = saving.argmax()
            regions[best], scales[best] = joint[best], joint_scales[best]
            groups[best].append(index)
        else:
            regions, scales = np.vstack([regions, reach]), np.append(scales, zoom)
            groups.append([index])
    for group, region, scale in zip(groups, regions, scales, strict=True):
        grid = _grid(region, scale).clip(max=_GRID_SIDES[1]).astype(int)
        extent = np.ceil(np.maximum(grid * TOKEN / scale, region[2:] - region[:2])).clip(1, size[::-1])
        start = np.rint((region[:2] + region[2:] - extent) / 2).clip(0, size[::-1] - extent)
        x0, y0, x1, y1 = np.concatenate([start, start + extent]).astype(int).tolist()
        yield Window((x0, y0, x1, y1), (int(grid[1]), int(grid[0])), size), group


def _grid(regions: Floats, scales: ArrayLike) -> Floats:
    """Columns and rows, in coarse steps so that a runtime meets few shapes."""
    tokens = (regions[..., 2:] - regions[..., :2]) * np.expand_dims(scales, -1) / TOKEN
    return np.maximum(np.ceil(tokens / GRID_STEP) * GRID_STEP, _GRID_SIDES[0])


def _cost(regions: Floats, scales: ArrayLike, objects: ArrayLike) -> Floats:
    return _WINDOW_COST + _grid(regions, scales).prod(-1) * (1 + _DECODER_COST * np.asarray(objects))


def _mask(window: Window, candidates: Candidates, box: Floats) -> Mask:
    """The candidate that the model trusts and that fills the box without leaving it, cut to the box."""
    left, top, right, bottom = window.box
    limits = np.concatenate([np.floor(box[:2]), np.ceil(box[2:])]).clip((left, top) * 2, (right, bottom) * 2)
    x0, y0, x1, y1 = limits.astype(int).tolist()
    rects = np.array([cv2.boundingRect((logits > 0).view(np.uint8)) for logits in candidates.logits])
    extents = np.hstack([rects[:, :2], rects[:, :2] + rects[:, 2:]]) / (candidates.logits.shape[:0:-1] * 2)
    fit = box_iou(extents, window.shares(box.reshape(2, 2)).ravel())
    for choice in np.argsort(-candidates.quality - fit):
        inside = window.in_frame(candidates.logits[choice])[y0 - top : y1 - top, x0 - left : x1 - left] > 0
        if inside.any():
            return Mask.from_crop(inside, x0, y0, window.size)
    # The model sees no outline here, so the box is all that is known.
    return Mask.from_crop(~inside, x0, y0, window.size)
