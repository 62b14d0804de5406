"""What a model finds in one picture, and what the `detect` job asks of such a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from masktrail.core import Mask


@dataclass(frozen=True, eq=False)
class Findings:
    """`boxes` is (objects, 4) in the picture's pixels, and `scores` (objects, classes) from 0 to 1.

    A model may add a mask of the picture's size for each object, and `embeddings` (objects, width) whose
    cosine is near 1 for two views of one object. Without them, SAM 2.1 and the objects' colours stand in.
    One that looks back in time gives `find_next`, which is used in place of its `find` for the same view's
    next picture.
    """

    boxes: NDArray[np.float64]
    scores: NDArray[np.float64]
    masks: Sequence[Mask] | None = None
    embeddings: NDArray[np.floating] | None = None
    find_next: "Callable[[NDArray[np.uint8]], Findings] | None" = None


class Detector(Protocol):
    """A model that finds objects. Tiling, camera motion and association are not its concern."""

    @property
    def labels(self) -> tuple[str, ...]:
        """The class of each column of the scores."""

    @property
    def min_score(self) -> float:
        """The score from which this model's findings are mostly right."""

    draws_masks: bool
    """Whether its findings have masks. Then SAM 2.1 is not loaded."""

    gives_embeddings: bool
    """Whether its findings have embeddings, which the HT-VIS paper's association needs."""

    @property
    def tile(self) -> int:
        """The side in pixels of the tiles in which it best sees a large frame, or 0 for none."""

    def above(self, score: float) -> "Detector":
        """The same detector, which may spare itself the findings whose best class is below `score`."""

    def find(self, pixels: NDArray[np.uint8]) -> Findings:
        """The objects in a frame or a tile, uint8 RGB (height, width, 3). Weak findings are welcome."""
