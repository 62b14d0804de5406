"""Masks that claim the same pixels."""

from collections.abc import Sequence

import numpy as np

from masktrail.core.boxes import shared_area
from masktrail.core.mask import Mask


def first_come(masks: Sequence[Mask]) -> list[Mask]:
    """Each mask without the pixels of those before it."""
    boxes, settled = np.reshape([mask.box for mask in masks], (-1, 4)), list(masks)
    for later, earlier in np.argwhere(np.tril(shared_area(boxes[:, None], boxes), -1)):
        settled[later] -= masks[earlier]
    return settled
