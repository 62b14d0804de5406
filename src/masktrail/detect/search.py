"""One look by the detector at a frame: whole, and in tiles where its objects are small."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from masktrail.core import Size
from masktrail.core.boxes import box_area, sides
from masktrail.detect.geometry import moved, shifted
from masktrail.detect.sighting import Sighting
from masktrail.detect.tiling import Tile, merge, tiles_of
from masktrail.models.findings import Detector, Findings

_TILED_FROM = 1.4
"""A frame with no longer side than so many tiles is seen nearly as well whole."""
_LARGE = 0.06
"""An object is large if the root of its area is this share of the frame's: 40 pixels to the detector."""
_SECONDS_BETWEEN_PROBES = 2.0
_WEAKEST = 0.3
"""Findings below this share of the least score are not even used to extend tracks."""


class Search:
    """Looks for the classes in `columns` of the detector's scores.

    `tile` is the side of tiles, 0 for none, or None to use them where they are needed. Then they rest for a
    while whenever they have shown that every object is large.
    """

    def __init__(
        self, detector: Detector, columns: Sequence[int], min_score: float, tile: int | None
    ) -> None:
        # Two classes' scores may add up to one that counts.
        self.detector = detector.above(_WEAKEST * min_score / 2)
        self._columns, self.min_score, self._tile = columns, min_score, tile
        self.reset()

    def reset(self) -> None:
        """The next frame has nothing to do with those before."""
        self.untiled_until = 0.0
        self._next: dict[Tile, Callable[[NDArray[np.uint8]], Findings]] = {}

    @property
    def looks_back(self) -> bool:
        """Whether the next run will use features of the last."""
        return bool(self._next)

    def views(self, size: Size, time: float) -> list[Tile]:
        """The parts of a frame that the detector would be run on, the whole first."""
        whole = 0, 0, size[1], size[0]
        needed = max(size) > _TILED_FROM * self.detector.tile and time >= self.untiled_until
        side = self.detector.tile * needed if self._tile is None else self._tile
        return [whole, *(tile for tile in (tiles_of(size, side) if side else ()) if tile != whole)]

    def run(self, pixels: NDArray[np.uint8], time: float) -> list[Sighting]:
        """Strong and weak sightings, best first. `time` is in seconds."""
        size = pixels.shape[0], pixels.shape[1]
        views = self.views(size, time)
        found = {
            view: self._next.get(view, self.detector.find)(pixels[view[1] : view[3], view[0] : view[2]])
            for view in views
        }
        self._next = {view: item.find_next for view, item in found.items() if item.find_next}
        sightings = merge([(view, self._sightings(item, view, size)) for view, item in found.items()], size)
        strong = [box_area(item.box) for item in sightings if item.score >= self.min_score]
        if min(strong, default=0) < _LARGE**2 * size[0] * size[1]:
            self.untiled_until = 0.0
        elif len(views) > 1:
            self.untiled_until = time + _SECONDS_BETWEEN_PROBES
        return sightings

    def _sightings(self, found: Findings, view: Tile, size: Size) -> list[Sighting]:
        x0, y0 = view[:2]
        votes = found.scores[:, self._columns]
        # A van that is half car and half truck is no less an object for that.
        scores = np.sort(votes, 1)[:, -2:].sum(1).clip(max=1)
        sightings = []
        for row in np.flatnonzero((scores > _WEAKEST * self.min_score) & (sides(found.boxes).min(1) >= 1)):
            mask = None if found.masks is None else found.masks[int(row)]
            if mask and mask.size != size:
                mask = moved(mask, shifted(np.eye(2, 3), (x0, y0)), size)
            look = None if found.embeddings is None else found.embeddings[row].astype(np.float32)
            box = np.add(found.boxes[row], (x0, y0, x0, y0), dtype=float)
            sightings.append(Sighting(box, float(scores[row]), votes[row], mask, look))
        return sightings
