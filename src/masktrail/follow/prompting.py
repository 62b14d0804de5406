"""From a prompt to a sighting."""

import math
from dataclasses import replace

import numpy as np

from masktrail.core import Box, Mask, Picture
from masktrail.core.boxes import box_iou
from masktrail.follow.framing import frame_box, thickness_of, window_at, with_context
from masktrail.follow.memory import MemoryBank
from masktrail.follow.presets import Preset
from masktrail.follow.prompt import Prompt
from masktrail.follow.sighting import Sighting
from masktrail.models.sam2 import Point, Sam2, Window

_CAREFUL = Preset(tokens=(1024, 1024), detail=1, margin=0.6, token_pixels=4)
"""Everything later rests on a prompt's mask, and it is made once, so every preset takes this much care."""
_ZOOM = 2.5
_NARROWEST_VIEW = 100


def sight_prompt(
    network: Sam2,
    preset: Preset,
    picture: Picture,
    prompt: Prompt,
    memory: MemoryBank | None = None,
    near: Box | None = None,
) -> Sighting:
    """What a prompt says of an object, which may be in `memory` already and thought to be `near`."""
    mask, given = prompt.mask, not (prompt.box or prompt.clicks)
    if mask and mask.area and not given:
        memory, near = MemoryBank(network, preset), mask.box
        memory.add(sight_mask(network, preset, picture, mask, given=True))
    if not given and (memory or prompt.shows_object):
        mask = _outline(network, picture, prompt, memory, near).mask
        if (prompt.box or prompt.points) and not mask.area:
            mask = _filled(_around_clicks(replace(prompt, negative_points=()), prompt.box), picture)
        elif not prompt.shows_object and any(map(mask.covers, prompt.negative_points)):
            mask = None
    if mask and mask.area:
        return sight_mask(network, preset, picture, mask, given=given)
    return sight_mask(network, preset, picture, _filled(near or (0, 0, 1, 1), picture)).emptied()


def sight_mask(
    network: Sam2, preset: Preset, picture: Picture, mask: Mask, *, prompted: bool = True, given: bool = False
) -> Sighting:
    """A mask that is already known, in the window that following it would have used."""
    window = frame_box(mask.box, thickness_of(mask), picture.size, preset.for_prompt(given))
    window = with_context(window) if prompted else window
    encoded, logits = network.encode(picture.pixels, window), window.logits_of(mask)
    pointer = network.point_at(encoded, logits)
    return Sighting(window, encoded.features, logits, pointer, mask, 1, math.inf, prompted, given)


def _filled(box: Box, picture: Picture) -> Mask:
    """The pixels of a box, or the nearest one of the frame."""
    limit = np.array(picture.size[::-1])
    start = np.clip(np.floor(box[:2]), 0, limit - 1).astype(int)
    width, height = np.clip(np.ceil(box[2:]), start + 1, limit).astype(int) - start
    return Mask.from_crop(np.ones((height, width), bool), start[0], start[1], picture.size)


def _outline(
    network: Sam2, picture: Picture, prompt: Prompt, memory: MemoryBank | None, near: Box | None
) -> Sighting:
    """The object that a prompt's box and clicks mean.

    Clicks alone mend the mask of an object that is in `memory` and was thought to be `near`, if they can.
    """
    if prompt.box:
        return _look_closely(network, picture, prompt, prompt.box, None)
    if memory and near:
        mended = _look_closely(network, picture, prompt, _moved_to_clicks(near, prompt), memory)
        if not prompt.points or any(map(mended.mask.covers, prompt.points)):
            return mended
    rough = _survey(network, picture, prompt)
    if not rough.found:
        return rough
    close = _look_closely(network, picture, replace(prompt, box=rough.mask.box), rough.mask.box, None)
    return close if close.mask.iou(rough.mask) > 0.5 else rough


def _survey(network: Sam2, picture: Picture, prompt: Prompt) -> Sighting:
    """A click does not say how large the object is, so look at the whole frame and then ever closer."""
    x0, y0, x1, y1 = _around_clicks(prompt, None)
    centre, side = ((x0 + x1) / 2, (y0 + y1) / 2), float(max(picture.size))
    seen: list[Sighting] = []
    while not seen or side >= max(_NARROWEST_VIEW, 1.5 * (x1 - x0), 1.5 * (y1 - y0)):
        window = window_at(centre, side, side, 1, picture.size, _CAREFUL)
        seen += _candidates(network, picture, prompt, window, None)
        side /= _ZOOM
    whole = [item for item in seen if not any(item.window.cuts_off(item.logits))]
    return max(whole, key=lambda item: _merit(item, prompt) + _wholeness(item))


def _look_closely(
    network: Sam2, picture: Picture, prompt: Prompt, box: Box, memory: MemoryBank | None
) -> Sighting:
    window = frame_box(_around_clicks(prompt, box), 1, picture.size, _CAREFUL)
    return max(_candidates(network, picture, prompt, window, memory), key=lambda item: _merit(item, prompt))


def _candidates(
    network: Sam2, picture: Picture, prompt: Prompt, window: Window, memory: MemoryBank | None
) -> list[Sighting]:
    corners = np.reshape(prompt.box or (), (-1, 2))
    points = np.concatenate([corners, np.reshape(prompt.clicks, (-1, 2)) + 0.5])
    kinds = [Point.TOP_LEFT, Point.BOTTOM_RIGHT][: len(corners)]
    kinds += [Point.ON] * len(prompt.points) + [Point.OFF] * len(prompt.negative_points)
    encoded = network.encode(picture.pixels, window)
    [candidates] = network.decode_points(
        encoded, points[None], kinds, memory.condition(encoded) if memory else None
    )
    # The first mask was trained on prompts that leave no doubt, and one click does.
    choices = range(len(points) == 1, 4)
    return [Sighting.of(encoded, candidates, choice) for choice in choices]


def _merit(sighting: Sighting, prompt: Prompt) -> float:
    """Each click that is obeyed outweighs the model's own opinion and the fit to the box."""
    mask = sighting.mask
    obeyed = sum(map(mask.covers, prompt.points)) - sum(map(mask.covers, prompt.negative_points))
    return 10 * obeyed + sighting.quality + (float(box_iou(mask.box, prompt.box)) if prompt.box else 0)


def _wholeness(sighting: Sighting) -> float:
    """The model rates a shirt above its wearer, but users follow whole things: favour large, crisp masks."""
    crisp = np.count_nonzero(sighting.logits > 1) >= 0.65 * np.count_nonzero(sighting.logits > -1)
    return 0.4 * math.log1p(sighting.mask.area) * crisp


def _around_clicks(prompt: Prompt, box: Box | None) -> Box:
    points = np.concatenate([np.reshape(box or (), (-1, 2)), np.reshape(prompt.clicks, (-1, 2))])
    return (*points.min(axis=0).tolist(), *points.max(axis=0).tolist())


def _moved_to_clicks(box: Box, prompt: Prompt) -> Box:
    """Clicks near the box mend the mask in it. Clicks far from it say that the object is over there."""
    if not prompt.points:
        return box
    corners, click = np.reshape(box, (2, 2)), np.mean(prompt.points, axis=0)
    shift = click - corners.mean(axis=0)
    far = np.abs(shift).max() > np.ptp(corners, axis=0).max()
    return tuple((corners + shift).ravel().tolist()) if far else box
