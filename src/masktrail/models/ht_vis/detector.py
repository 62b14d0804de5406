"""A trained HT-VIS as a detector: pixels in; boxes, masks and embeddings out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.core.settings import Changes
from masktrail.models.findings import Findings
from masktrail.models.folder import LAYERS, settings_of
from masktrail.models.ht_vis.decoding import Masks, survivors
from masktrail.models.ht_vis.settings import MULTIPLE, PADDING, STRIDES, HtVisSettings, carried, locations
from masktrail.models.hub import Checkpoint
from masktrail.runtime import Graph, Handle, Runtime, Step

_TILE, _LARGEST_VIEW = 1536, 2176
_WEAKEST = 0.03
_CANDIDATES = 4000


@dataclass(frozen=True)
class HtVis:
    """`step` gives the graph `OneFrame`. Findings below `weakest` are left out."""

    settings: HtVisSettings
    labels: tuple[str, ...]
    runtime: Runtime
    step: Callable[[], Step]
    weakest: float = _WEAKEST
    draws_masks = gives_embeddings = True

    @classmethod
    def open(cls, checkpoint: Checkpoint, runtime: Runtime, changes: Changes | None = None) -> Self:
        """The network is loaded on first use, so that a mistyped class is refused at once."""
        settings = settings_of(checkpoint, HtVisSettings(), changes)

        def build() -> dict[str, Graph]:
            from masktrail.models.ht_vis import graphs

            return graphs.build(graphs.load(checkpoint, settings))

        key = checkpoint.key(Path(__file__).parent / "graphs", LAYERS, variant=settings.use_memory)
        step = cache(lambda: runtime.load(key, build)["find"])
        return cls(settings, tuple(checkpoint.config["classes"]), runtime, step)

    @property
    def min_score(self) -> float:
        return self.settings.min_score

    @property
    def tile(self) -> int:
        """The side of tiles, which keep a frame of many megapixels at its own scale, or 0."""
        return 0 if self.settings.longest_side else _TILE

    def above(self, score: float) -> Self:
        return replace(self, weakest=score)

    def find(self, pixels: NDArray[np.uint8], before: Sequence[Handle] | None = None) -> Findings:
        """The objects in uint8 RGB (height, width, 3). Without features from `before`, it follows itself."""
        settings, read, size = self.settings, self.runtime.read, (pixels.shape[0], pixels.shape[1])
        canvas, pixel = canvas_of(pixels, settings)
        seen = canvas.shape[0], canvas.shape[1]
        state = before or [np.zeros(shape, np.float32) for shape in carried(settings, seen).values()]
        first = np.array([before is None], np.float32)
        scores, distances, coefficients, bases, embeddings, *kept = self.step()(canvas[None], first, *state)

        scores = read(scores)
        best = scores.max(1)
        rows = np.flatnonzero((best > self.weakest) & (locations(seen)[:, 2] <= STRIDES[settings.levels - 1]))
        rows = rows[np.argsort(-best[rows], kind="stable")[:_CANDIDATES]]
        places = locations(seen)[rows]
        reach = read(distances[rows]).clip(0) * places[:, 2:] * (-1, -1, 1, 1)
        boxes = ((np.tile(places[:, :2], 2) + reach) * np.tile(pixel, 2)).clip(0, size[::-1] * 2)
        alive = survivors(boxes, scores[rows].argmax(1), settings.nms)
        rows, boxes = rows[alive][: settings.most_objects], boxes[alive][: settings.most_objects]

        last = np.array(seen[::-1]) // STRIDES[0] - 1
        x, y = ((boxes[:, :2] + boxes[:, 2:]) / (2 * STRIDES[0] * pixel)).astype(int).clip(0, last).T
        return Findings(
            boxes,
            scores[rows].astype(np.float64),
            Masks(read(bases), pixel * settings.basis_stride, read(coefficients[rows]), boxes, size),
            read(embeddings[y * (last[0] + 1) + x]),
            partial(self.find, before=kept) if kept else None,
        )


def canvas_of(
    pixels: NDArray[np.uint8], settings: HtVisSettings
) -> tuple[NDArray[np.uint8], NDArray[np.float64]]:
    """The network's input, and how many of the picture's pixels one of its own covers in x and y."""
    height, width = pixels.shape[:2]
    factor = min((settings.longest_side or _LARGEST_VIEW) / max(height, width), 1)
    rows, columns = max(round(height * factor), 1), max(round(width * factor), 1)
    seen = cv2.resize(pixels, (columns, rows), interpolation=cv2.INTER_AREA) if factor < 1 else pixels
    margins = 0, -rows % MULTIPLE, 0, -columns % MULTIPLE
    padded = cv2.copyMakeBorder(seen, *margins, cv2.BORDER_CONSTANT, value=PADDING)
    return padded, np.array([width / columns, height / rows])
