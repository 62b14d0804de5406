"""A trained shape-and-motion network as steps on a runtime. It holds nothing of any video."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from masktrail.core.settings import Changes
from masktrail.models.folder import LAYERS, settings_of
from masktrail.models.hub import Checkpoint
from masktrail.models.sam2 import DEFAULT_MODEL
from masktrail.models.shape_motion.history import History
from masktrail.models.shape_motion.predictor import GRAPHS
from masktrail.models.shape_motion.settings import STRIDE, ShapeMotionSettings
from masktrail.runtime import Graph, Handle, Runtime, Step

OUTLINER = "outliner"
"""The subfolder in which an export has its own SAM 2.1."""

Maps = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Encoded:
    """A picture whose sides are multiples of 16. `keys` is (cells, 64), and `features` is for `decode`."""

    pixels: NDArray[np.uint8]
    keys: Handle
    coarsest: Handle
    features: Sequence[Handle]

    @property
    def grid(self) -> tuple[int, int]:
        return self.pixels.shape[0] // STRIDE, self.pixels.shape[1] // STRIDE


@dataclass(frozen=True)
class ShapeMotion:
    """It follows masks only. `outliner` is the SAM 2.1 that makes one of a box or clicks."""

    settings: ShapeMotionSettings
    runtime: Runtime
    steps: dict[str, Step]
    outliner: str | Path = DEFAULT_MODEL

    @classmethod
    def open(cls, checkpoint: Checkpoint, runtime: Runtime, changes: Changes | None = None) -> Self:
        settings = settings_of(checkpoint, ShapeMotionSettings(), changes)

        def build() -> dict[str, Graph]:
            from masktrail.models.shape_motion import graphs

            return graphs.build(graphs.load(checkpoint, settings))

        key = checkpoint.key(GRAPHS, LAYERS, variant=(settings.top_k, settings.kernel))
        own = checkpoint.folder / OUTLINER
        return cls(settings, runtime, runtime.load(key, build), own if own.is_dir() else DEFAULT_MODEL)

    def encode(self, pixels: NDArray[np.uint8]) -> Encoded:
        keys, coarsest, *features = self.steps["encode"](pixels[None])
        return Encoded(pixels, keys, coarsest, features)

    def remember(self, encoded: Encoded, masks: Maps, others: Maps) -> Handle:
        """The values (objects, cells, width), from each object's mask and the sum of all other masks."""
        return self.steps["remember"](encoded.pixels[None], encoded.coarsest, masks[None], others[None])[0]

    def match(self, encoded: Encoded, keys: Sequence[Handle]) -> tuple[Handle, Handle]:
        """For each cell, the rows of the joined `keys` that it reads and their weights (cells, top k)."""
        places = np.indices(encoded.grid, np.float32).reshape(2, -1).T.copy()
        rows, weights = self.steps["match"](encoded.keys, self.runtime.join(keys), places)
        return rows, weights

    def foresee(self, histories: Sequence[History]) -> Maps:
        """For each, the chance of the object in each pixel of its next window."""
        planes = np.stack([history.planes(self.settings.motion_side) for history in histories])
        return self.runtime.read(self.steps["foresee"](planes, planes[:, -1, :1].copy())[0])[:, 0]

    def decode(
        self,
        encoded: Encoded,
        match: tuple[Handle, Handle],
        values: Sequence[Handle],
        previous: Maps,
        foreseen: Maps,
    ) -> tuple[Handle, ...]:
        """By object at stride 4: the logits and, with the shape module, its maps as in `Decoded`.

        `values` is each object's memory in turn. `previous` is at stride 4 and `foreseen` at stride 16.
        """
        joined = self.runtime.join(values)
        return self.steps["decode"](*match, joined, previous[None], foreseen[None], *encoded.features)

    def aggregate(self, logits: Sequence[Handle]) -> Maps:
        """The chance of the background and then of each object, in each pixel of the picture."""
        return self.runtime.read(self.steps["aggregate"](self.runtime.join(logits))[0])
