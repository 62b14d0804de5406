"""What is remembered of one object. It does not grow with the video."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from masktrail.follow.presets import Preset
from masktrail.follow.sighting import Sighting
from masktrail.models.sam2 import Encoded, Memory, Reading, Sam2
from masktrail.models.sam2.network import POINTERS, RECENT_FRAMES
from masktrail.runtime import Handle

_CLEAR_VIEWS, _STEPS_BETWEEN_CLEAR_VIEWS = 3, 8
_CLEAR_PRESENCE, _CLEAR_QUALITY = 5, 0.8
_TOLD_APART, _TOLD_APART_STEPS = 2, 100
_DOUBTFUL, _NEW_QUALITY = 0.75, 0.1
_PROMPT_WEIGHT = 1.0
"""Added to the attention logits of prompted frames, so that the user's word counts for more than drift."""

T = TypeVar("T")


def kept_prompts(prompted: Sequence[T]) -> list[T]:
    """Of an object's prompted frames, those that are remembered: the first and the last two."""
    return [*prompted[:1], *prompted[1:][-2:]]


@dataclass(frozen=True, eq=False)
class _Entry:
    memory: Memory
    rows: NDArray[np.intp]
    pointer: NDArray[np.float32]
    step: int


class MemoryBank:
    """Prompted frames and the last frames in which the object was seen.

    Those last frames are often the worst of an object that is then lost: a sliver, or part of what hid it.
    So a lost object is sought by a few earlier, clear views, and by the last window that did not hold it.
    The last frames in which it was told apart from a look-alike are read too, while that may still be near.
    """

    def __init__(self, network: Sam2, preset: Preset) -> None:
        self._network, self._preset = network, preset
        self._prompted: list[_Entry] = []
        self._recent: deque[_Entry] = deque(maxlen=RECENT_FRAMES)
        self._pointers: deque[NDArray[np.float32]] = deque(maxlen=POINTERS - 1)
        self._clear: deque[_Entry] = deque(maxlen=_CLEAR_VIEWS)
        self._told_apart: deque[_Entry] = deque(maxlen=_TOLD_APART)
        self._lost, self._missed = False, list[_Entry]()
        self._steps, self._quality = 0, 0.0

    def add(self, sighting: Sighting) -> None:
        """Remember the outcome of a frame."""
        entry = self._entry(sighting)
        self._steps += 1
        # A window in which the model saw a look-alike would teach it that such looks are not the object's.
        self._lost, self._missed = not sighting.found, [entry] * (sighting.presence <= 0 or sighting.prompted)
        if sighting.prompted:
            # The frames before a correction show the mistake that it corrects.
            for earlier in self._recent, self._pointers, self._clear, self._told_apart:
                earlier.clear()
            self._prompted = kept_prompts([*self._prompted, entry]) if sighting.found else self._prompted
        elif sighting.found and not self._is_doubtful(sighting):
            self._recent.appendleft(entry)
            self._pointers.appendleft(entry.pointer)
            if sighting.told_apart and sighting.quality > _CLEAR_QUALITY:
                self._told_apart.appendleft(entry)
            due = not self._clear or entry.step >= self._clear[0].step + _STEPS_BETWEEN_CLEAR_VIEWS
            if due and sighting.presence > _CLEAR_PRESENCE and sighting.quality > _CLEAR_QUALITY:
                self._clear.appendleft(entry)

    def forget(self, frames: int) -> None:
        """The last `frames` turned out to show something else."""
        for earlier in self._recent, self._clear:
            while earlier and earlier[0].step >= self._steps - frames:
                earlier.popleft()
        for _ in range(min(frames, len(self._pointers))):
            self._pointers.popleft()

    def condition(self, encoded: Encoded) -> Handle:
        """The window's features in the light of all that is remembered."""
        views, pointers = list(self._recent), list(self._pointers)
        if self._lost:
            views = [*self._missed, *(self._clear or self._recent)][:RECENT_FRAMES]
            pointers = [entry.pointer for entry in views[len(self._missed) :]]
        readings = [
            Reading(entry.memory, entry.rows, 0, _PROMPT_WEIGHT * self._preset.aided)
            for entry in self._prompted
        ]
        readings += [Reading(entry.memory, entry.rows, age) for age, entry in enumerate(views, 1)]
        readings += [
            Reading(entry.memory, entry.rows, RECENT_FRAMES)
            for entry in self._told_apart
            if entry not in views and self._steps - entry.step < _TOLD_APART_STEPS
        ]
        # The model was not trained on pointers that are older than this.
        ages = [min(self._steps - entry.step, POINTERS - 1) for entry in self._prompted]
        every = np.stack([*(entry.pointer for entry in self._prompted), *pointers])
        return self._network.attend(encoded, readings, every, [*ages, *range(1, len(pointers) + 1)])

    def _is_doubtful(self, sighting: Sighting) -> bool:
        """Some objects are never rated well, so a mask is held against the object's own usual quality."""
        usual = self._quality or sighting.quality
        self._quality = usual + _NEW_QUALITY * (sighting.quality - usual)
        return self._preset.aided and sighting.quality < _DOUBTFUL * usual

    def _entry(self, sighting: Sighting) -> _Entry:
        memory = self._network.remember(sighting.window, sighting.features, sighting.logits)
        rows, columns = memory.grid
        inside = cv2.resize(sighting.logits, (4 * columns, 4 * rows)) > 0
        within_a_token = cv2.dilate(inside.astype(np.uint8), np.ones((9, 9), np.uint8))
        detailed = within_a_token.reshape(rows // 2, 8, columns // 2, 8).any(axis=(1, 3))
        detailed |= not self._preset.pooled_background
        tokens, blocks = np.flatnonzero(detailed.repeat(2, 0).repeat(2, 1)), np.flatnonzero(~detailed)
        return _Entry(
            memory, np.concatenate([tokens, rows * columns + blocks]), sighting.pointer, self._steps
        )
