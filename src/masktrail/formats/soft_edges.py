"""Telling objects from the in-between colours that antialiasing, resizing and JPEG leave along their edges.

Colours are packed as 0xBBGGRR, so a grey level is its own key.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.integer]
Colours = NDArray[np.float32]

_DARKEST_OBJECT = 64  # An image darker than this holds ids, not colours to look at.
_NOISE = 40  # How far compression moves a colour.
_LEVEL, _GENTLE = 2, 24  # How much colours differ within 3x3 pixels on level ground, and under JPEG's ripple.
_NEXT_TO, _NEAR = np.ones((3, 3), np.uint8), np.ones((7, 7), np.uint8)
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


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
        areas = np.bincount(level, lengths)
        scattered = areas < 0.75 * box_area
        blends = scattered & (np.bincount(level[1:-1], leads, len(levels)) > 0.3 * count)
        if count[blends].sum() <= 0.05 * len(starts):
            continue
        # An object between two others also leads from one to the other, but it has an inside.
        inside = cv2.morphologyEx(image.astype(np.float32), cv2.MORPH_GRADIENT, _NEXT_TO) == 0
        solid = np.bincount(np.searchsorted(levels, image[inside]), minlength=len(levels)) > 0.1 * areas
        if count[blends & ~solid].sum() > 0.05 * len(starts):
            return True
    return False


def harden(keys: Keys, lossy: bool) -> Keys:
    """Give every pixel the background's colour or an object's. Raises ValueError for a photograph."""
    levels, level, counts = np.unique(keys, return_inverse=True, return_counts=True)
    colours = unpack(levels)
    pixels = colours.astype(np.uint8)[level]
    roughness = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, _NEXT_TO).max(axis=2)
    if (roughness <= _LEVEL).mean() < 0.3:
        raise ValueError("this looks like a photograph, not a mask")
    anchors, blended = _anchors(colours, counts, level, roughness, lossy)
    while True:
        darkest = min(anchors, key=lambda anchor: colours[anchor].sum())
        best, owner = np.full(keys.shape, np.inf, np.float32), np.zeros(keys.shape, np.intp)
        for anchor in anchors:
            distance = np.linalg.norm(colours - colours[anchor], axis=1)[level]
            if len(anchors) > 2 and anchor != darkest:
                # An edge passes through other objects' colours, so each claims only what is near its body.
                body = (distance <= _NOISE) & (roughness <= _GENTLE if anchor in blended else True)
                distance[cv2.dilate(body.astype(np.uint8), _NEAR) == 0] = np.inf
            owner[distance < best] = anchor
            best = np.minimum(best, distance)
        rims = [anchor for anchor in anchors[1:] if lossy and _is_rim(owner == anchor, owner != anchors[0])]
        if not rims:
            return np.where((owner == darkest) & (colours[darkest].max() <= _NOISE), 0, levels[owner])
        anchors.remove(rims[-1])


def _is_rim(own: NDArray[np.bool_], foreground: NDArray[np.bool_]) -> bool:
    """Whether a colour's pixels are thin and cling to other objects, as JPEG's ringing does."""
    near_others = cv2.dilate((foreground & ~own).astype(np.uint8), _NEAR) > 0
    thick = cv2.erode(own.astype(np.uint8), np.ones((4, 4), np.uint8)).any()
    return not thick and bool(near_others[own].sum() >= 0.9 * own.sum())


def _anchors(
    colours: Colours,
    counts: NDArray[np.intp],
    level: NDArray[np.intp],
    roughness: NDArray[np.uint8],
    lossy: bool,
) -> tuple[list[int], list[int]]:
    """The colours that were drawn, and those of them that are also a blend of two others."""
    flat, gentle = (
        np.bincount(level[roughness <= most], minlength=len(colours)) for most in (_LEVEL, _GENTLE)
    )
    anchors: list[int] = []
    doubtful: list[int] = []
    untried = gentle > 0
    while untried.any():
        candidate = int(np.argmax((4 * flat + gentle) * untried))
        distance = np.abs(colours - colours[candidate]).max(axis=1)
        untried &= distance > _NOISE
        alike = distance <= _GENTLE
        # A drawn colour is mostly level ground, where a blend is mostly slope.
        if not anchors or flat[alike].sum() > 0.4 * counts[alike].sum():
            anchors.append(candidate)
        elif gentle[alike].sum() > max(4, 0.1 * counts[alike].sum()):
            doubtful.append(candidate)
    # A small object has only a gentle middle, but so has a wide fade from an object into the background.
    for candidate in sorted(doubtful, key=lambda each: -np.abs(colours[each] - colours[anchors[0]]).sum()):
        fades = (_off_blends(colours[[candidate]], colours[[anchors[0], other]])[0] for other in anchors)
        anchors += [candidate] if min(fades) > _NOISE else []
    _add_small_objects(anchors, colours, level, lossy)
    others = {anchor: colours[[other for other in anchors if other != anchor]] for anchor in anchors[1:]}
    return anchors, [a for a, rest in others.items() if _off_blends(colours[[a]], rest)[0] <= _NOISE]


def _add_small_objects(anchors: list[int], colours: Colours, level: NDArray[np.intp], lossy: bool) -> None:
    """Objects too small or thin for level ground: what no blend explains, outside the others' fringes."""
    # JPEG blurs hue further than brightness, so along its edges only the hue is a blend.
    hues = colours - (colours @ _LUMA)[:, None] if lossy else colours
    while True:
        compared = hues if len(anchors) > 1 else colours
        strangeness = _off_blends(compared, compared[anchors])
        strange = (strangeness > _NOISE * 1.5)[level]
        if len(anchors) > 1:
            bodies = np.abs(colours[:, None] - colours[anchors[1:]]).max(axis=2).min(axis=1) <= _NOISE
            fringe = cv2.dilate(bodies[level].astype(np.uint8), _NEAR) > 0
            strange &= ~fringe | (cv2.erode(strange.astype(np.uint8), _NEXT_TO) > 0)
        if not strange.any():
            return
        candidates = level[strange]
        anchors.append(int(candidates[np.argmax(strangeness[candidates])]))


def _off_blends(colours: Colours, anchors: Colours) -> Colours:
    """How far each colour is from the nearest blend of two anchors."""
    least = np.linalg.norm(colours - anchors[0], axis=1)
    for position, start in enumerate(anchors):
        for step in anchors[:position] - start:
            share = np.clip((colours - start) @ step / max(step @ step, 1), 0, 1)
            least = np.minimum(least, np.linalg.norm(colours - start - share[:, None] * step, axis=1))
    return least
