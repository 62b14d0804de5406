"""Steadying the boxes of a finished run, which can look at later frames as well as earlier ones."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, repeat
from typing import Any

import numpy as np

from masktrail.core import Box, Frame, Instance
from masktrail.core.boxes import common, frame_box, sides
from masktrail.detect.geometry import around, camera_between
from masktrail.motion import move_boxes
from masktrail.store import Run

_FRAMES, _SECONDS = 4, 0.35
_BATCH = 32
"""Frames that are stored at once. Waiting for the disk takes longer than smoothing one."""
_FARTHEST = 0.25
"""How far an edge may be moved, as a share of the box's side. More than that is motion, and not jitter."""


def smooth(run: Run) -> Iterator[int]:
    """Give each box the mean of its track's boxes around it, and yield the index of each frame that is done.

    The raw boxes that later frames need are stored along, so stopping and going on changes nothing.
    """
    steadied = _with_raw_boxes(run)
    while batch := list(islice(steadied, _BATCH)):
        run.update({"unsmoothed": batch[-1][1]}, *(frame for frame, _ in batch))
        yield from (frame.index for frame, _ in batch)


def _with_raw_boxes(run: Run) -> Iterator[tuple[Frame, list[Any]]]:
    """Each frame that is not done yet, steadied, and the raw boxes of the frames up to it."""
    raw = [
        Frame(index, tuple(Instance(id_, box) for id_, box in boxes), None, time, None, camera)
        for index, time, camera, boxes in run.settings.get("unsmoothed", [])
    ]
    done = raw[-1].index if raw else -1
    window: deque[Frame | None] = deque([None] * (2 * _FRAMES + 1), maxlen=2 * _FRAMES + 1)
    for latest in chain(raw, (frame for frame in run.frames() if frame.index > done), repeat(None, _FRAMES)):
        window.append(latest)
        frames = list(window)
        if (frame := frames[_FRAMES]) and frame.index > done:
            unsmoothed = [
                (item.index, item.time, item.camera, [(each.id, each.box) for each in item.instances])
                for item in filter(None, frames[1 : _FRAMES + 1])
            ]
            pairs = list(zip(frames[_FRAMES - 1 :: -1], frames[_FRAMES + 1 :], strict=True))
            yield _steadied(frame, pairs), unsmoothed


def _steadied(frame: Frame, pairs: Sequence[tuple[Frame | None, Frame | None]]) -> Frame:
    """Neighbours count in pairs, one earlier and one later, so that steady motion cancels."""
    views = {item.id: [item.box] for item in frame.instances}
    for earlier, later in pairs:
        if earlier and later and (later.time or 0) - (earlier.time or 0) <= 2 * _SECONDS:
            before, after = _boxes_seen_from(frame, earlier), _boxes_seen_from(frame, later)
            for id_ in views.keys() & before.keys() & after.keys():
                views[id_] += before[id_], after[id_]
    assert frame.size
    instances = []
    for item in frame.instances:
        box = np.array(item.box)
        limit = _FARTHEST * np.tile(sides(box), 2)
        box = common(np.mean(views[item.id], 0).clip(box - limit, box + limit), frame_box(frame.size))
        instances.append(replace(item, box=around(box, item.mask)))
    return replace(frame, instances=tuple(instances))


def _boxes_seen_from(frame: Frame, other: Frame) -> dict[int, Box]:
    boxes = np.reshape([item.box for item in other.instances], (-1, 4))
    boxes = move_boxes(camera_between(other, frame), boxes)
    return {item.id: tuple(box.tolist()) for item, box in zip(other.instances, boxes, strict=True)}
