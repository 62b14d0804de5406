"""SAM 2.1 as published: whole frames at 1024 pixels, the first frame and the last six, no aid of ours.

It runs on masktrail's graphs, in a third of transformers' time, and stands for it where only masks count.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from masktrail.core import Frame, Instance, Mask, Picture
from masktrail.models.sam2 import Reading, Sam2, Window
from masktrail.models.sam2.network import POINTERS, RECENT_FRAMES

_GRID = 64, 64
_ROWS = np.arange(_GRID[0] * _GRID[1])


def follow(network: Sam2, pictures: Iterable[Picture], masks: Mapping[int, Mask]) -> Iterator[Frame]:
    """`masks` are the objects in the first picture. A pixel goes to the object with the highest logit."""
    firsts, recent = {}, defaultdict(lambda: deque(maxlen=POINTERS - 1))
    for age, picture in enumerate(pictures):
        window = Window((0, 0, *picture.size[::-1]), _GRID, picture.size)
        encoded, claims = network.encode(picture.pixels, window), [np.zeros(picture.size, np.float32)]
        for id_, mask in masks.items():
            if id_ not in firsts:
                logits = window.logits_of(mask)
                firsts[id_] = (
                    network.remember(window, encoded.features, logits),
                    network.point_at(encoded, logits),
                )
            else:
                memories, pointers = zip(firsts[id_], *recent[id_], strict=True)
                readings = [
                    Reading(item, _ROWS, back) for back, item in enumerate(memories[: 1 + RECENT_FRAMES])
                ]
                ages = [age, *range(1, len(pointers))]
                found = network.decode(encoded, network.attend(encoded, readings, np.stack(pointers), ages))
                choice = found.best_alternative if found.presence > 0 else -1
                logits = found.logits[choice] if found.presence > 0 else np.full((1, 1), -1024, np.float32)
                recent[id_].appendleft(
                    (network.remember(window, encoded.features, logits), found.pointers[choice])
                )
            claims.append(window.in_frame(logits))
        owners = np.argmax(claims, 0)
        outlines = {id_: Mask.from_array(owners == row) for row, id_ in enumerate(masks, 1)}
        instances = tuple(Instance(id_, mask.box, mask) for id_, mask in outlines.items() if mask.area)
        yield Frame(picture.index, instances, picture.size)
