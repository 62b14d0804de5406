"""What one look at one object in one frame found."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.core import Mask
from masktrail.models.sam2 import Candidates, Encoded, Window
from masktrail.runtime import Handle


@dataclass(frozen=True, eq=False)
class Sighting:
    """`logits` cover `window` at any resolution, and `mask` is empty where the object was not found.

    `quality` is the IoU that the model expects of the mask, and `presence` its logit that the object is
    there. A `prompted` sighting is the user's word, and a `given` one is the user's very mask. One
    that is `told_apart` was chosen over the model's first answer, which showed a look-alike.
    """

    window: Window
    features: Handle = field(repr=False)
    logits: NDArray[np.float32] = field(repr=False)
    pointer: NDArray[np.float32] = field(repr=False)
    mask: Mask
    quality: float
    presence: float
    prompted: bool = False
    given: bool = False
    told_apart: bool = False

    @classmethod
    def of(cls, encoded: Encoded, candidates: Candidates, choice: int) -> "Sighting":
        """The candidate `choice`, whatever the model thinks of the object's presence."""
        window, logits = encoded.window, candidates.logits[choice].copy()
        quality, pointer = float(candidates.quality[choice]), candidates.pointers[choice].copy()
        return cls(
            window, encoded.features, logits, pointer, window.mask(logits), quality, candidates.presence
        )

    def emptied(self) -> "Sighting":
        """The same window without the object."""
        return replace(self, logits=np.full((1, 1), -32, np.float32), mask=self.mask - self.mask)

    def without(self, pixels: Mask) -> "Sighting":
        """This sighting with some pixels given up to other objects, so that they are remembered as theirs."""
        mask = self.mask - pixels
        if not mask.area:
            return self.emptied()
        lost = cv2.resize(self.window.logits_of(pixels), self.logits.shape[::-1]) > 0
        return replace(self, mask=mask, logits=np.where(lost, -np.abs(self.logits), self.logits))

    @property
    def found(self) -> bool:
        return self.mask.edges.size > 0
