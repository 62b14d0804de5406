"""What a later frame shows about frames that are stored. Doing any of it twice changes nothing."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from masktrail.core import Frame, Instance
from masktrail.core.boxes import centres
from masktrail.detect.geometry import around, camera_between, moved, shifted
from masktrail.detect.overlaps import disjoint
from masktrail.motion import move_boxes
from masktrail.store import Run


def erase(run: Run, ids: Collection[int]) -> None:
    """Remove objects that proved false."""
    frames = filter(None, map(run.frame, {index for id_ in ids for index in run.frames_with(id_)}))
    run.update(
        {}, *(replace(each, instances=tuple(i for i in each.instances if i.id not in ids)) for each in frames)
    )


def bridge(run: Run, returns: Mapping[int, int], now: Frame) -> None:
    """Fill the gaps of objects that are back `now`, each given with the last frame that showed it.

    Their masks slide over the ground from one end to the other, behind all others, at half the score.
    """
    after = {item.id: item for item in now.instances}
    before: list[tuple[Frame, Instance]] = []
    filled = []
    for frame in filter(None, map(run.frame, range(min(returns.values(), default=now.index), now.index))):
        added = {
            item.id: _between(frame, (start, item), (now, after[item.id]))
            for start, item in before
            if item.id in after
        }
        if added:
            others = (item for item in frame.instances if item.id not in added)
            filled.append(replace(frame, instances=disjoint([*others, *added.values()], behind=added)))
        before += [(frame, item) for item in frame.instances if returns.get(item.id) == frame.index]
    run.update({}, *filled)


def _between(frame: Frame, first: tuple[Frame, Instance], last: tuple[Frame, Instance]) -> Instance:
    share = (frame.index - first[0].index) / (last[0].index - first[0].index)
    start, end = (move_boxes(camera_between(seen, frame), item.box) for seen, item in (first, last))
    box = start + share * (end - start)
    (seen, item), there = (first, start) if share < 0.5 else (last, end)
    assert item.mask and frame.size
    mask = moved(item.mask, shifted(camera_between(seen, frame), centres(box) - centres(there)), frame.size)
    box = box.clip(0, frame.size[::-1] * 2)
    return replace(last[1], box=around(box, mask), mask=mask, score=min(first[1].score, last[1].score) / 2)
