"""What a later frame shows about frames that are stored. Doing any of it twice changes nothing."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from masktrail.core import Frame, Instance
from masktrail.detect.geometry import around, centres, moved
from masktrail.detect.overlaps import disjoint
from masktrail.store import Run


def erase(run: Run, ids: Collection[int]) -> None:
    """Remove objects that proved false."""
    for frame in filter(None, map(run.frame, {index for id_ in ids for index in run.frames_with(id_)})):
        run.update(
            {}, replace(frame, instances=tuple(item for item in frame.instances if item.id not in ids))
        )


def bridge(run: Run, returns: Mapping[int, int], now: Frame) -> None:
    """Fill the gaps of objects that are back `now`, each given with the last frame that showed it.

    Their masks slide from one end to the other, behind every other mask, and at half the score.
    """
    after = {item.id: item for item in now.instances}
    before: list[tuple[int, Instance]] = []
    for frame in filter(None, map(run.frame, range(min(returns.values(), default=now.index), now.index))):
        added = {
            item.id: _between(item, after[item.id], (frame.index - start) / (now.index - start))
            for start, item in before
            if item.id in after
        }
        if added:
            others = (item for item in frame.instances if item.id not in added)
            run.update({}, replace(frame, instances=disjoint([*others, *added.values()], behind=added)))
        before += [(frame.index, item) for item in frame.instances if returns.get(item.id) == frame.index]


def _between(first: Instance, last: Instance, share: float) -> Instance:
    box = (1 - share) * np.array(first.box) + share * np.array(last.box)
    nearer = first if share < 0.5 else last
    assert nearer.mask is not None
    mask = moved(nearer.mask, centres(box) - centres(np.array(nearer.box)), nearer.mask.size)
    return replace(last, box=around(box, mask), mask=mask, score=min(first.score, last.score) / 2)
