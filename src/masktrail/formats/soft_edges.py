"""Telling objects from the in-between colours that antialiasing, resizing and JPEG leave along their edges.

Colours are packed as 0xBBGGRR, so a grey level is its own key.
"""

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.integer]
Colours = NDArray[np.float32]

_DARKEST_OBJECT = 64  # An image darker than this holds ids, not colours to look at.
_NOISE = 40  # How far compression moves a colour.
_NEAR = np.ones((7, 7), np.uint8)


def unpack(keys: Keys) -> Colours:
    return ((keys.astype(np.uint32)[..., None] >> np.array([0, 8, 16], np.uint32)) & 255).astype(np.float32)


def _runs(flat: Keys) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The starts and stops of the runs of equal values."""
    changes = np.flatnonzero(flat[1:] != flat[:-1]) + 1
    return np.concatenate([[0], changes]), np.concatenate([changes, [flat.size]])


def is_soft(keys: Keys) -> bool:
    """Whether many runs belong to blends: scattered colours that mostly lead from one colour to another."""
    for image in keys, keys.T:
        starts, stops = _runs(flat := image.ravel())
        levels, level = np.unique(flat[starts], return_inverse=True)
        if len(levels) < 3 or unpack(levels).max() < _DARKEST_OBJECT:
            return False
        colour, lengths = unpack(levels)[level], stops - starts
        low, high = np.minimum(colour[:-2], colour[2:]), np.maximum(colour[:-2], colour[2:])
        between = ((low - 8 <= colour[1:-1]) & (colour[1:-1] <= high + 8)).all(axis=1)
        leads = between & (level[:-2] != level[2:]) & (lengths[1:-1] <= 4)
        count = np.bincount(level)
        box_area = np.ones(len(levels))
        for first, last in zip(
            np.divmod(starts, image.shape[1]), np.divmod(stops - 1, image.shape[1]), strict=True
        ):
            least, most = np.full(len(levels), flat.size), np.zeros(len(levels), np.intp)
            np.minimum.at(least, level, np.minimum(first, last))
            np.maximum.at(most, level, np.maximum(first, last))
            box_area *= most - least + 1
        scattered = np.bincount(level, lengths) < 0.75 * box_area
        blends = scattered & (np.bincount(level[1:-1], leads, len(levels)) > 0.3 * count)
        if count[blends].sum() > 0.05 * len(starts):
            return True
    return False


def harden(keys: Keys) -> Keys:
    """Give every pixel the background's colour or an object's. Raises ValueError for a photograph."""
    import cv2

    levels, level, counts = np.unique(keys, return_inverse=True, return_counts=True)
    colours = unpack(levels)
    pixels = colours.astype(np.uint8)[level]
    roughness = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).max(axis=2)
    flat = roughness <= 2
    if flat.mean() < 0.3:
        raise ValueError("this looks like a photograph, not a mask")
    anchors, blended = _anchors(colours, counts, level, flat)
    best, nearest = np.full(keys.shape, np.inf, np.float32), np.zeros(keys.shape, levels.dtype)
    darkest = min(anchors, key=lambda anchor: colours[anchor].sum())
    for anchor in anchors:
        distance = np.linalg.norm(colours - colours[anchor], axis=1)[level]
        if len(anchors) > 2 and anchor != darkest:
            # An edge passes through other objects' colours, so an object claims only pixels near its body.
            body = (distance <= _NOISE) & (flat if anchor in blended else True)
            distance[cv2.dilate(body.astype(np.uint8), _NEAR) == 0] = np.inf
        black = anchor == darkest and colours[anchor].max() <= _NOISE
        nearest[distance < best] = 0 if black else levels[anchor]
        best = np.minimum(best, distance)
    return nearest


def _anchors(
    colours: Colours, counts: NDArray[np.intp], level: NDArray[np.intp], flat: NDArray[np.bool_]
) -> tuple[list[int], list[int]]:
    """The colours that were drawn, and those of them that are also a blend of two others."""
    import cv2

    flat_counts = np.bincount(level[flat], minlength=len(colours))
    anchors: list[int] = []
    untried = flat_counts > 0
    while untried.any():
        candidate = int(np.argmax(flat_counts * untried))
        distance = np.abs(colours - colours[candidate]).max(axis=1)
        untried &= distance > _NOISE
        # A drawn colour is mostly level ground, where a blend is mostly slope.
        mostly_flat = flat_counts[distance <= 24].sum() > 0.4 * counts[distance <= 24].sum()
        if not anchors or mostly_flat:
            anchors.append(candidate)
    # Objects too small or thin for level ground: what no blend explains, outside the others' fringes.
    while True:
        strangeness = _off_blends(colours, colours[anchors])
        strange = (strangeness > _NOISE * 1.5)[level]
        if len(anchors) > 1:
            bodies = np.abs(colours[:, None] - colours[anchors[1:]]).max(axis=2).min(axis=1) <= _NOISE
            fringe = cv2.dilate(bodies[level].astype(np.uint8), _NEAR) > 0
            strange &= ~fringe | (cv2.erode(strange.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0)
        if not strange.any():
            break
        candidates = level[strange]
        anchors.append(int(candidates[np.argmax(strangeness[candidates])]))
    others = {anchor: colours[[other for other in anchors if other != anchor]] for anchor in anchors[1:]}
    return anchors, [a for a, rest in others.items() if _off_blends(colours[[a]], rest)[0] <= _NOISE]


def _off_blends(colours: Colours, anchors: Colours) -> Colours:
    """How far each colour is from the nearest blend of two anchors."""
    least = np.linalg.norm(colours - anchors[0], axis=1)
    for position, start in enumerate(anchors):
        for step in anchors[:position] - start:
            share = np.clip((colours - start) @ step / (step @ step), 0, 1)
            least = np.minimum(least, np.linalg.norm(colours - start - share[:, None] * step, axis=1))
    return least
