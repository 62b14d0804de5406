"""From a prompt to a sighting."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial

import cv2
import numpy as np

from masktrail.core import Box, Mask, Picture
from masktrail.core.boxes import box_iou
from masktrail.follow.framing import frame_box, thickness_of, window_at, with_context
from masktrail.follow.memory import MemoryBank
from masktrail.follow.presets import Preset
from masktrail.follow.prompt import Click, Prompt
from masktrail.follow.sighting import Sighting
from masktrail.models.sam2 import Point, Sam2, Window
from masktrail.runtime import Handle

_CAREFUL = Preset(tokens=(1024, 1024), detail=1, margin=0.6, token_pixels=4)
"""Everything later rests on a prompt's mask, and it is made once, so every preset takes this much care."""
_ZOOM = 2.5
_NARROWEST_VIEW = 100
_KEPT_WINDOWS = 16
_SPECK = 0.02
"""A loose part with less than this share of a clicked mask is noise, which would stretch its box."""


def sight_prompt(
    network: Sam2,
    preset: Preset,
    picture: Picture,
    prompt: Prompt,
    memory: MemoryBank | None = None,
    near: Box | None = None,
) -> Sighting:
    """What a prompt says of an object, which may be in `memory` already and thought to be `near`."""
    mask = Prompter(network, picture).mask(prompt, memory, near)
    if mask and mask.area:
        return sight_mask(network, preset, picture, mask, given=not (prompt.box or prompt.clicks))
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


class Prompter:
    """Turns prompts into masks in one picture, and keeps the windows and masks that it has worked out.

    A prompt's box, mask or first click gives a first mask and decides the windows. Each other click then
    refines the mask so far in one of those windows, so one more click costs only decoding.
    """

    def __init__(self, network: Sam2, picture: Picture) -> None:
        self._network, self.picture = network, picture
        self._encoded = lru_cache(_KEPT_WINDOWS)(partial(network.encode, picture.pixels))
        self._masks: dict[Prompt, Mask] = {}
        self._seen: dict[Click, list[Window]] = {}

    def prepare(self) -> None:
        """Encode the whole frame, which a click anywhere will need."""
        self._encoded(self._views((0, 0))[0])

    def mask(self, prompt: Prompt, memory: MemoryBank | None = None, near: Box | None = None) -> Mask | None:
        """The pixels that a prompt means, if any. `memory` and `near` are as for `sight_prompt`."""
        if not (prompt.box or prompt.clicks):
            return prompt.mask
        if memory and near and not (prompt.box or (prompt.mask and prompt.mask.area)):
            window = self._close_view(_moved_to_click(near, prompt), prompt.points)
            mended = self._best(prompt, window, memory)
            if not prompt.points:
                return None if any(map(mended.covers, prompt.negative_points)) else mended
            if any(map(mended.covers, prompt.points)):
                return mended
        if not prompt.shows_object:
            return None
        # A box, or a click far from the mask, says that the object is not where the mask is.
        given = prompt.mask
        if given and (prompt.box or not given.area or _moved_to_click(given.box, prompt) != given.box):
            prompt = replace(prompt, mask=None)
        mask = self._outline(prompt)
        if (prompt.box or prompt.points) and not mask.area:
            return _filled(_around(prompt.box, prompt.points), self.picture)
        return mask

    def kept_in_sight(self, prompt: Prompt, sight: Box) -> Prompt:
        """One click by someone who sees only part of the frame means a thing in that part: add its box."""
        seen = _filled(sight, self.picture)
        *_, meanings = self._meanings(prompt)
        things = [item.mask for item in meanings if item.mask.covers(prompt.points[0])]
        if not things or 2 * (things[0] & seen).area > things[0].area:
            return prompt
        return next((replace(prompt, box=mask.box) for mask in things if not (mask - seen).area), prompt)

    def _outline(self, prompt: Prompt) -> Mask:
        if prompt not in self._masks:
            if earlier := _without_last_click(prompt):
                self._masks[prompt] = self._refined(self._outline(earlier), prompt)
            elif prompt.box:
                self._masks[prompt] = self._best(prompt, self._close_view(prompt.box))
            else:
                self._masks[prompt] = prompt.mask or self._surveyed(prompt)
        return self._masks[prompt]

    def _meanings(self, prompt: Prompt) -> Iterator[list[Sighting]]:
        """A click does not say how large its thing is. After each closer look: the things, best first."""
        whole: list[Sighting] = []
        for view in self._views(prompt.points[0]):
            whole += [item for item in self._candidates(prompt, view) if not any(view.cuts_off(item.logits))]
            yield sorted(whole, key=lambda item: _merit(item, prompt) + _wholeness(item), reverse=True)

    def _surveyed(self, prompt: Prompt) -> Mask:
        click = prompt.points[0]
        seen = self._seen[click] = []
        for view, (best, *_) in zip(self._views(click), self._meanings(prompt), strict=True):
            seen.append(view)
            # A closer look would show only parts of a clear thing that fills half of it.
            if (
                _wholeness(best)
                and best.mask.covers(click)
                and _side(best.mask.box) > _side(view.box) / _ZOOM / 2
            ):
                break
        if not (rough := best.mask).area:
            return rough
        window = self._close_view(rough.box)
        alike = (
            view for view in seen if _has_room(view, rough.box) and _side(view.box) < 1.3 * _side(window.box)
        )
        window = next(alike, window)
        seen.append(window)
        close = self._best(replace(prompt, box=rough.box), window)
        return _parts_under(close if close.iou(rough) > 0.5 else rough, prompt.points, _SPECK)

    def _refined(self, before: Mask, prompt: Prompt) -> Mask:
        """The mask after a prompt's last click, from the narrowest window that holds all of it."""
        if box := prompt.box or (prompt.mask and prompt.mask.box):
            views = [self._close_view(box, prompt.points)]
        else:
            reach, first = _around(before.box if before.area else None, prompt.points), prompt.points[0]
            views = [view for view in self._seen[first] if _has_room(view, reach)]
        for view in sorted(views, key=lambda view: _side(view.box)):
            given = self._network.given_mask(self._encoded(view), view.logits_of(before))
            seen = self._candidates(prompt, view, given)
            best = max(seen, key=lambda item: _merit(item, prompt) + item.mask.iou(before))
            if not any(view.cuts_off(best.logits)):
                break
        if prompt.mask is None:
            return _parts_under(best.mask, prompt.points, _SPECK)
        # A mask that was given is right but for what is clicked, so only that patch is added or taken away.
        if prompt.negative_points:
            return before - _parts_under(before - best.mask, prompt.negative_points[-1:])
        return before | _parts_under(best.mask - before, prompt.points[-1:])

    def _views(self, click: Click) -> list[Window]:
        """The whole frame, and then ever narrower windows around a click."""
        size = self.picture.size
        count = 1 + max(int(math.log(max(size) / _NARROWEST_VIEW, _ZOOM)), 0)
        sides = (max(size) / _ZOOM**level for level in range(count))
        return [window_at(click, side, side, 1, size, _CAREFUL) for side in sides]

    def _close_view(self, box: Box, points: Sequence[Click] = ()) -> Window:
        """The window for a box. It grows only if one of `points` lies outside it."""
        window = frame_box(box, 1, self.picture.size, _CAREFUL)
        if all(_holds(window, point) for point in points):
            return window
        return frame_box(_around(box, points), 1, self.picture.size, _CAREFUL)

    def _best(self, prompt: Prompt, window: Window, memory: MemoryBank | None = None) -> Mask:
        seen = self._candidates(prompt, window, memory.condition(self._encoded(window)) if memory else None)
        return max(seen, key=lambda item: _merit(item, prompt)).mask

    def _candidates(self, prompt: Prompt, window: Window, conditioned: Handle = None) -> list[Sighting]:
        corners = np.reshape(prompt.box or (), (-1, 2))
        off = [point for point in prompt.negative_points if _holds(window, point)]
        points = np.concatenate([corners, np.reshape([*prompt.points, *off], (-1, 2)) + 0.5])
        kinds = [Point.TOP_LEFT, Point.BOTTOM_RIGHT][: len(corners)]
        kinds += [Point.ON] * len(prompt.points) + [Point.OFF] * len(off)
        encoded = self._encoded(window)
        [candidates] = self._network.decode_points(encoded, points[None], kinds, conditioned)
        # The first mask was trained on prompts that leave no doubt, and one click does.
        choices = range(len(points) == 1 and prompt.mask is None, 4)
        return [Sighting.of(encoded, candidates, choice) for choice in choices]


def _without_last_click(prompt: Prompt) -> Prompt | None:
    """None if it has no click to spare. Clicks off the object count as the later ones."""
    if prompt.negative_points:
        return replace(prompt, negative_points=prompt.negative_points[:-1])
    if len(prompt.points) > (0 if prompt.box or prompt.mask else 1):
        return replace(prompt, points=prompt.points[:-1])
    return None


def _parts_under(mask: Mask, clicks: Sequence[Click], share: float = math.inf) -> Mask:
    """The connected parts of a mask that lie under a click, or that are more than a `share` of it."""
    if not mask.area:
        return mask
    x0, y0 = mask.box[:2]
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.crop().view(np.uint8), connectivity=4)
    kept = stats[:, cv2.CC_STAT_AREA] > share * mask.area
    kept[[labels[int(y) - y0, int(x) - x0] for x, y in filter(mask.covers, clicks)]] = True
    return Mask.from_crop(kept[labels] & (labels > 0), x0, y0, mask.size)


def _filled(box: Box, picture: Picture) -> Mask:
    """The pixels of a box, or the nearest one of the frame."""
    limit = np.array(picture.size[::-1])
    start = np.clip(np.floor(box[:2]), 0, limit - 1).astype(int)
    width, height = np.clip(np.ceil(box[2:]), start + 1, limit).astype(int) - start
    return Mask.from_crop(np.ones((height, width), bool), start[0], start[1], picture.size)


def _merit(sighting: Sighting, prompt: Prompt) -> float:
    """Each click that is obeyed outweighs the model's own opinion and the fit to the box."""
    mask = sighting.mask
    obeyed = sum(map(mask.covers, prompt.points)) - sum(map(mask.covers, prompt.negative_points))
    return 10 * obeyed + sighting.quality + (float(box_iou(mask.box, prompt.box)) if prompt.box else 0)


def _wholeness(sighting: Sighting) -> float:
    """The model rates a shirt above its wearer, but users follow whole things: favour large, crisp masks."""
    crisp = np.count_nonzero(sighting.logits > 1) >= 0.65 * np.count_nonzero(sighting.logits > -1)
    return 0.4 * math.log1p(sighting.mask.area) * crisp


def _side(box: Box) -> float:
    return max(box[2] - box[0], box[3] - box[1])


def _holds(window: Window, point: Click) -> bool:
    x0, y0, x1, y1 = window.box
    return x0 <= point[0] < x1 and y0 <= point[1] < y1


def _has_room(window: Window, box: Box) -> bool:
    """Whether a window holds a box and a tenth of its sides around it, as far as the frame goes."""
    corners = np.reshape(box, (2, 2))
    reach = corners + 0.1 * np.ptp(corners, axis=0) * [[-1], [1]]
    return all(_holds(window, corner) for corner in reach.clip(0, np.subtract(window.size[::-1], 1)))


def _around(box: Box | None, clicks: Sequence[Click]) -> Box:
    points = np.concatenate([np.reshape(box or (), (-1, 2)), np.reshape(clicks, (-1, 2))])
    return (*points.min(axis=0).tolist(), *points.max(axis=0).tolist())


def _moved_to_click(box: Box, prompt: Prompt) -> Box:
    """A first click near the box mends the mask in it. One far from it says that the object is over there."""
    if not prompt.points:
        return box
    corners = np.reshape(box, (2, 2))
    shift = prompt.points[0] - corners.mean(axis=0)
    far = np.abs(shift).max() > np.ptp(corners, axis=0).max()
    return tuple((corners + shift).ravel().tolist()) if far else box
