"""SAM 2.1 without state: encode a window, attend to memories, decode masks, and make a memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.core import MasktrailError
from masktrail.models.hub import Checkpoint
from masktrail.models.sam2.window import Window
from masktrail.runtime import Graph, Handle, Runtime

DEFAULT_MODEL = "facebook/sam2.1-hiera-tiny"
RECENT_FRAMES = 6
"""How many frames back the model's memory tells apart."""
POINTERS = 16
"""How many object pointers the model reads."""

_MEMORY_ROWS = 256
"""A memory is padded to a multiple of this, because a runtime prepares kernels for each shape it meets."""


class Point(IntEnum):
    """What a point of a prompt means."""

    PADDING, OFF, ON, TOP_LEFT, BOTTOM_RIGHT = range(5)


class _Positions(NamedTuple):
    patches: Handle
    queries: Handle
    rotation: Handle
    places: Handle
    decoder: Handle


@dataclass(frozen=True, eq=False)
class Encoded:
    """A window's features, at strides 16, 8 and 4."""

    window: Window
    features: Handle
    middle: Handle
    fine: Handle

    def part(self, tokens: tuple[int, int, int, int]) -> "Encoded":
        """The features of the tokens x0, y0, x1, y1, whose edges must lie on whole pixels of the frame."""
        x0, y0, x1, y1 = tokens
        levels = (
            level[:, scale * y0 : scale * y1, scale * x0 : scale * x1]
            for level, scale in ((self.features, 1), (self.middle, 2), (self.fine, 4))
        )
        return Encoded(self.window.part(tokens), *levels)


@dataclass(frozen=True, eq=False)
class Candidates:
    """One object's four masks. The first answers a prompt that leaves no doubt; the rest are alternatives.

    `logits` is (4, 4 rows, 4 columns). `quality` (4,) is the IoU that the model expects of each. `presence`
    is the logit that the object is in the window. `pointers` (5, 256) sum up each mask, and then absence.
    """

    logits: NDArray[np.float32]
    quality: NDArray[np.float32]
    presence: float
    pointers: NDArray[np.float32]

    @property
    def best_alternative(self) -> int:
        return 1 + int(self.quality[1:].argmax())


@dataclass(frozen=True, eq=False)
class Memory:
    """Tokens that describe an object in one frame: `values` has one for each token of `grid`, in reading
    order, and then one for each 2x2 block of them."""

    values: Handle
    grid: tuple[int, int]


class Reading(NamedTuple):
    """Some `rows` of a memory that is `age` frames old, where a prompted frame has the age 0.

    `weight` is added to their attention logits.
    """

    memory: Memory
    rows: NDArray[np.intp]
    age: int
    weight: float = 0


class Sam2:
    """The weights of a SAM 2.1 model on a runtime. One thread may use it at a time."""

    def __init__(self, model: str | Path, runtime: Runtime) -> None:
        checkpoint = Checkpoint.find(model)
        if not checkpoint.config.get("enable_occlusion_spatial_embedding"):
            raise MasktrailError(f"model {model} is not a SAM 2.1 video model")
        self.runtime = runtime
        self._steps = runtime.load(
            checkpoint.key(Path(__file__).parent / "graphs"), lambda: _build(checkpoint)
        )
        self._positions = lru_cache(maxsize=8)(self._grid_positions)
        self._places = lru_cache(maxsize=32)(lambda grid: self._positions(grid).places)
        [self._no_points] = self._steps["prompt_tokens"](
            np.zeros((1, 2, 2), np.float32), np.zeros((1, 2), np.int64)
        )

    def encode(self, pixels: NDArray[np.uint8], window: Window) -> Encoded:
        """Look at a window of the frame `pixels`."""
        patches = self._positions(window.grid).patches
        return Encoded(window, *self._steps["encode"](window.cut(pixels)[None], patches))

    def attend(
        self,
        encoded: Encoded,
        readings: Sequence[Reading],
        pointers: NDArray[np.float32],
        ages: Sequence[int],
    ) -> Handle:
        """Condition a window on an object's memories, and on its `pointers` that are `ages` frames old."""
        pointer_values, pointer_places = self._steps["pointer_tokens"](pointers, np.array(ages, np.float32))
        filler = np.zeros(
            -(len(pointer_values) + sum(len(item.rows) for item in readings)) % _MEMORY_ROWS, np.intp
        )
        values, places = [pointer_values, pointer_values[filler]], [pointer_places, pointer_places[filler]]
        row_ages = [np.full(len(pointer_values) + len(filler), RECENT_FRAMES + 1)]
        bias = [np.zeros(len(pointer_values)), np.full(len(filler), -1e4)]
        for memory, rows, age, weight in readings:
            values.append(memory.values[rows])
            places.append(self._places(memory.grid)[rows])
            row_ages.append(np.full(len(rows), age))
            bias.append(np.log(4) * (rows >= memory.grid[0] * memory.grid[1]) + weight)
        positions = self._positions(encoded.window.grid)
        [conditioned] = self._steps["attend"](
            encoded.features,
            positions.queries,
            positions.rotation,
            self.runtime.join(values),
            self.runtime.join(places),
            np.concatenate(row_ages),
            np.concatenate(bias, dtype=np.float32),
        )
        return conditioned

    def decode(self, encoded: Encoded, conditioned: Handle) -> Candidates:
        """The masks of the object that a window was conditioned on."""
        return self._decode(encoded, conditioned, self._no_points)[0]

    def decode_points(
        self,
        encoded: Encoded,
        points: NDArray[np.floating],
        kinds: Sequence[Point],
        conditioned: Handle = None,
    ) -> list[Candidates]:
        """The masks of several objects, each given by points (objects, points, 2) of the frame."""
        if conditioned is None:
            [conditioned] = self._steps["unconditioned"](encoded.features)
        shares = np.pad(encoded.window.shares(points), ((0, 0), (0, 1), (0, 0)))
        [tokens] = self._steps["prompt_tokens"](shares, np.tile([*kinds, Point.PADDING], (len(points), 1)))
        return self._decode(encoded, conditioned, tokens)

    def given_mask(self, encoded: Encoded, logits: NDArray[np.float32]) -> Handle:
        """Condition a window on a mask, given as logits the size of the model's input."""
        return self._steps["mask_conditioned"](encoded.features, (logits > 0)[None, None].astype(np.float32))[
            0
        ]

    def point_at(self, encoded: Encoded, logits: NDArray[np.float32]) -> NDArray[np.float32]:
        """The pointer for such a mask."""
        candidates = self.decode(encoded, self.given_mask(encoded, logits))
        return candidates.pointers[candidates.best_alternative if candidates.presence > 0 else -1]

    def remember(self, window: Window, features: Handle, logits: NDArray[np.float32]) -> Memory:
        """The memory of a mask in an encoded window. Logits that are all negative say that it was absent."""
        absent = np.array([logits.max() <= 0], np.float32)
        [values] = self._steps["remember"](
            features, cv2.resize(logits, window.input_size)[None, None], absent
        )
        return Memory(values, window.grid)

    def _decode(self, encoded: Encoded, conditioned: Handle, tokens: Handle) -> list[Candidates]:
        positions = self._positions(encoded.window.grid).decoder
        results = self._steps["decode"](conditioned, encoded.middle, encoded.fine, positions, tokens)
        return [
            Candidates(logits, quality, float(presence[0]), pointers)
            for logits, quality, presence, pointers in zip(*map(self.runtime.read, results), strict=True)
        ]

    def _grid_positions(self, grid: tuple[int, int]) -> _Positions:
        cells = np.stack(np.meshgrid(np.arange(grid[1]), np.arange(grid[0])), -1, dtype=np.float32)
        return _Positions(*self._steps["grid_positions"](cells))


def _build(checkpoint: Checkpoint) -> dict[str, Graph]:
    from masktrail.models.sam2.graphs import build

    return build(checkpoint)
