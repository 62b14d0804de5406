"""One owner for each pixel, as PNG and MOTS files need."""

from dataclasses import replace
from functools import reduce
from operator import or_

import numpy as np

from masktrail.core import Clip, Frame, Instance
from masktrail.core.overlaps import first_come
from masktrail.formats.losses import Losses


def disjoint(clip: Clip, frame: Frame, losses: Losses) -> list[Instance]:
    """The frame's masks, cut so that none overlap, with its crowds as one. Those left empty are absent.

    A shared pixel goes to the higher score, then to the smaller mask, which is the one likely to be in front.
    """
    masks = {item.id: item.mask for item in frame.instances if item.mask}
    objects = [item for item in frame.instances if not item.crowd]
    if crowds := [item for item in frame.instances if item.crowd]:
        masks[crowds[0].id] = reduce(or_, (masks[item.id] for item in crowds))
    ranked = sorted(objects, key=lambda item: (-item.score, masks[item.id].area)) + crowds[:1]
    edges = np.concatenate([masks[item.id].edges for item in ranked] or [np.empty(0, np.int32)])
    if (np.sort(edges[::2])[1:] < np.sort(edges[1::2])[:-1]).any():
        losses.note(
            "masks overlap, and each shared pixel goes to the higher score or smaller mask", clip, frame
        )
        ids = [item.id for item in ranked]
        masks = dict(zip(ids, first_come([masks[id_] for id_ in ids]), strict=True))
    return [replace(item, mask=masks[item.id]) for item in objects + crowds[:1] if masks[item.id].area]
