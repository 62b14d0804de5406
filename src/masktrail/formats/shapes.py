"""The shapes besides polygons that labelling tools draw."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from masktrail.core import Box, Mask, Size
from masktrail.formats.files import warn
from masktrail.formats.polygons import Points


def warn_of_skipped(path: Path, counts: Mapping[str, int]) -> None:
    """Points, lines and tags are not instances."""
    if counts:
        kinds = ", ".join(f"{count} {kind}" for kind, count in counts.items())
        warn(f"{path}: shapes without area are left out: {kinds}")


def spanning(points: Points) -> Box:
    """The box around points, whichever corner they were drawn from."""
    if points.ndim != 2 or points.shape[1] != 2 or len(points) < 2:
        raise ValueError("a shape is two or more x, y points")
    (x0, y0), (x1, y1) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    return x0, y0, x1, y1


def ellipse(centre: ArrayLike, radii: ArrayLike) -> Points:
    angles = np.linspace(0, 2 * np.pi, 256, endpoint=False)
    return np.add(centre, np.column_stack([np.cos(angles), np.sin(angles)]) * radii)


def turned(points: Points, degrees: float) -> Points:
    """Points turned clockwise about their middle."""
    cos, sin, middle = np.cos(np.radians(degrees)), np.sin(np.radians(degrees)), points.mean(axis=0)
    return (points - middle) @ np.array([[cos, sin], [-sin, cos]]) + middle


def corners(box: Box) -> Points:
    return np.array(box, float)[[[0, 1], [2, 1], [2, 3], [0, 3]]]


def pasted(pixels: NDArray[Any], x0: int, y0: int, size: Size) -> Mask:
    """The mask of a patch whose top-left pixel is (`x0`, `y0`), cut at the edges of the frame."""
    inside = pixels[max(-y0, 0) : max(size[0] - y0, 0), max(-x0, 0) : max(size[1] - x0, 0)]
    return Mask.from_crop(inside, max(x0, 0), max(y0, 0), size)
