"""Changing one object's mask in one frame."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from masktrail.core import Frame, Instance, Mask, Picture, Size
from masktrail.follow import Prompt
from masktrail.follow.prompt import Click
from masktrail.follow.prompt_files import from_json, to_json
from masktrail.store import EditableRun


def blank(picture: Picture) -> Frame:
    return Frame(picture.index, (), picture.size, picture.time, picture.name)


def no_pixels(size: Size) -> Mask:
    return Mask(size, np.empty(0, np.int32))


def instances_in(run: EditableRun, index: int) -> dict[int, Instance]:
    frame = run.frame(index)
    return {item.id: item for item in frame.instances} if frame else {}


def as_prompt(item: Instance) -> Prompt:
    """The mask of an instance, or else its box, which a box that is a line is widened for."""
    x0, y0, x1, y1 = item.box
    return Prompt(
        item.id, mask=item.mask, box=None if item.mask else (x0, y0, max(x1, x0 + 1), max(y1, y0 + 1))
    )


def with_earlier(run: EditableRun, index: int, prompt: Prompt) -> Prompt:
    """Clicks add to what was said of their object in this frame, or mend its mask. A box starts afresh."""
    item = instances_in(run, index).get(prompt.id)
    if item is None or prompt.box or prompt.mask:
        return prompt
    entry = run.prompts(index).get(prompt.id)
    earlier = from_json(entry, Path()) if entry else None
    return (earlier if earlier and earlier.shows_object else as_prompt(item)).followed_by(prompt)


def stroke_mask(points: Sequence[Click], width: float, size: Size) -> Mask:
    """The pixels that a round brush touches on its way through the pixels `points`."""
    reach, limit = math.ceil(width / 2) + 1, np.array(size[::-1])
    path = np.floor(points).clip(-reach, limit + reach).astype(np.int32)
    start, stop = path.min(axis=0) - reach, path.max(axis=0) + reach + 1
    paper = np.ones((stop - start)[::-1], np.uint8)
    cv2.polylines(paper, [np.concatenate([path[:1], path]) - start], False, 0)
    inked = cv2.distanceTransform(paper, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) <= width / 2
    (x0, y0), (x1, y1) = start.clip(0, limit), stop.clip(0, limit)
    return Mask.from_crop(inked[y0 - start[1] : y1 - start[1], x0 - start[0] : x1 - start[0]], x0, y0, size)


def without_neighbours(mask: Mask, prompt: Prompt, stored: dict[int, Instance]) -> Mask:
    """A model's mask leaves other objects their pixels, unless it was clicked on one or lies mostly on it."""
    kept = mask
    for _, shared in _contested(mask, prompt.id, stored):
        if not (any(map(shared.covers, prompt.points)) or 2 * shared.area > mask.area):
            kept -= shared
    return kept


def _contested(mask: Mask, id_: int, stored: dict[int, Instance]) -> Iterator[tuple[Instance, Mask]]:
    """The pixels that a new mask would take from each other object. Converted labels may overlap already."""
    own = stored[id_].mask if id_ in stored else None
    gained = mask - own if own else mask
    for other in stored.values():
        if other.mask and (shared := other.mask & gained).area:
            yield other, shared


def place(run: EditableRun, picture: Picture, prompt: Prompt, mask: Mask, model_labelled: bool) -> None:
    """Store a prompt and its mask, whose pixels other objects lose. An empty mask means absence."""
    index = picture.index
    run.add_frame(blank(picture))
    for other, shared in _contested(mask, prompt.id, instances_in(run, index)):
        assert other.mask
        run.put_instance(index, other.id, with_mask(other, other.mask - shared))
    item = Instance(prompt.id, mask.box, model_labelled=model_labelled)
    run.put_instance(index, prompt.id, with_mask(item, mask))
    run.put_prompt(index, prompt.id, to_json(prompt))


def mark_absent(run: EditableRun, frame: Frame, id_: int) -> None:
    """Keep following from putting an object back into a stored frame."""
    assert frame.size
    run.put_prompt(frame.index, id_, to_json(Prompt(id_, mask=no_pixels(frame.size))))


def with_mask(item: Instance, mask: Mask) -> Instance | None:
    return replace(item, mask=mask, box=mask.box) if mask.area else None
