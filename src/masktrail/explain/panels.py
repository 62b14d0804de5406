"""Titled pictures, and the sheet that they make."""

from collections.abc import Sequence
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.video import colour

Pixels = NDArray[np.uint8]
Panel = tuple[str, Pixels]
T = TypeVar("T")

_WIDTH, _HEIGHT, _TITLE = 480, 320, 26
_PAPER = 24


def spaced(items: Sequence[T], count: int) -> list[T]:
    """Up to `count` of the items, evenly spread, with the last among them."""
    return [
        items[place]
        for place in sorted({(len(items) * n - 1) // count for n in range(1, count + 1)})
        if items
    ]


def fitted(pixels: Pixels) -> Pixels:
    """As large as a panel has room for."""
    zoom = min(_WIDTH / pixels.shape[1], _HEIGHT / pixels.shape[0])
    size = max(int(zoom * pixels.shape[1]), 1), max(int(zoom * pixels.shape[0]), 1)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def heat(pixels: Pixels, values: NDArray[np.floating]) -> Pixels:
    """`values` from 0 to 1, of any resolution, in colour over a grey copy of the picture."""
    small = fitted(pixels)
    levels = cv2.resize(np.rint(255 * values.clip(0, 1)).astype(np.uint8), small.shape[1::-1])
    grey = cv2.cvtColor(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return cv2.addWeighted(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO)[..., ::-1], 0.75, grey, 0.35, 0)


def scatter(features: NDArray[np.floating], ids: Sequence[int]) -> Pixels:
    """The first two principal components, with each point in its object's colour."""
    centred = features - features.mean(0)
    points = np.pad(centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T, ((0, 0), (0, 1)))[:, :2]
    shares = (points - points.min(0)) / np.ptp(points, 0).clip(1e-9)
    canvas = np.full((_HEIGHT, _WIDTH, 3), 2 * _PAPER, np.uint8)
    for point, id_ in zip(12 + shares * (_WIDTH - 24, _HEIGHT - 24), ids, strict=True):
        cv2.circle(canvas, point.astype(int).tolist(), 4, colour(id_), -1, cv2.LINE_AA)
    return canvas


def sheet(rows: Sequence[Sequence[Panel]]) -> Pixels:
    step = _WIDTH + 8, _TITLE + max(fitted(pixels).shape[0] for row in rows for _, pixels in row) + 8
    canvas = np.full((step[1] * len(rows), step[0] * max(map(len, rows)), 3), _PAPER, np.uint8)
    for down, row in enumerate(rows):
        for across, (title, pixels) in enumerate(row):
            x, y, small = 4 + across * step[0], _TITLE + down * step[1], fitted(pixels)
            canvas[y : y + small.shape[0], x : x + small.shape[1]] = small
            cv2.putText(
                canvas, title, (x, y - 8), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (235, 235, 235), 1, cv2.LINE_AA
            )
    return canvas
