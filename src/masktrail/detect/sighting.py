"""One object in one frame, before it has an id."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from masktrail.core import Mask
from masktrail.core.boxes import Floats


@dataclass(frozen=True, eq=False)
class Sighting:
    """`box` is in the frame's pixels, and `votes` has a score for each class that is looked for.

    `look` is compared by its cosine: the model's embedding, or else the colours under the mask.
    """

    box: Floats
    score: float
    votes: Floats
    mask: Mask | None = None
    look: NDArray[np.float32] | None = None
