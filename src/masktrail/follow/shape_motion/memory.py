"""The memory bank of all objects. It does not grow with the video."""

from collections import deque
from collections.abc import Collection
from dataclasses import dataclass

from masktrail.follow.memory import kept_prompts
from masktrail.models.sam2 import Window
from masktrail.models.shape_motion import ShapeMotionSettings
from masktrail.runtime import Handle


@dataclass(frozen=True, eq=False)
class Entry:
    """Frame `index` as it was seen through `window`: its keys, and by id the values of its objects."""

    index: int
    window: Window
    keys: Handle
    values: dict[int, Handle]


class Bank:
    """Each object's prompted frames, every fifth frame of the latest ones, and perhaps the very last."""

    def __init__(self, settings: ShapeMotionSettings) -> None:
        self._settings = settings
        self._prompted: dict[int, list[Entry]] = {}
        self._regular: deque[Entry] = deque(maxlen=settings.memory_frames)
        self._last: deque[Entry] = deque(maxlen=1)
        self._waited = 0

    def passes(self, prompted: bool) -> bool:
        """Count a frame, and say whether it is to be added."""
        self._waited = 0 if prompted else (self._waited + 1) % self._settings.memory_every
        return not self._waited or self._settings.memory_last

    def add(self, entry: Entry, prompted: Collection[int]) -> None:
        self._last.clear()
        for id_ in prompted:
            # The frames before a correction show the mistake that it corrects.
            self._prompted[id_] = kept_prompts([*self._prompted.get(id_, ()), entry])
            for earlier in set(self._regular).difference(self._prompted[id_]):
                earlier.values.pop(id_, None)
        if entry.values.keys() - prompted:
            (self._last if self._waited else self._regular).append(entry)

    def drop(self, id_: int) -> None:
        for entry in self.of(id_):
            del entry.values[id_]
        self._prompted.pop(id_, None)

    def of(self, id_: int) -> tuple[Entry, ...]:
        """The frames that an object reads. One that came late has no part in those before it."""
        entries = *self._prompted.get(id_, ()), *self._regular, *self._last
        return tuple(dict.fromkeys(entry for entry in entries if id_ in entry.values))
