"""A video for someone who steps back and forth in it."""

from collections import OrderedDict
from collections.abc import Iterator
from threading import Lock

from masktrail.core import Picture, Span
from masktrail.edit.previews import Previews
from masktrail.video import Video
from masktrail.video.video import EVERY_FRAME

_KEPT_BYTES = 600 * 2**20
_STRETCH = 24
"""Going back, so many frames are decoded at once. Going on, up to so many are read rather than sought."""


class Reel(Video):
    """Keeps the latest pictures, and the decoder where it was. Threads may share it."""

    def __init__(self, video: Video) -> None:
        self._video = video
        self.name, self.source, self.size, self.fps = video.name, video.source, video.size, video.fps
        self.path, self.length = video.path, video.length
        self._kept: OrderedDict[int, Picture] = OrderedDict()
        self._keeping, self._reading = Lock(), Lock()
        self._reader: Iterator[Picture] = iter(())
        self._next = -_STRETCH
        self.previews = Previews(video)

    def keyframe(self, index: int) -> int:
        return self._video.keyframe(index)

    def pictures(self, span: Span = EVERY_FRAME) -> Iterator[Picture]:
        return map(self._keep, self._video.pictures(span))

    def pictures_backwards(self, span: Span = EVERY_FRAME) -> Iterator[Picture]:
        return map(self._keep, self._video.pictures_backwards(span))

    def picture(self, index: int) -> Picture:
        if picture := self._kept.get(index):
            return self._keep(picture)
        with self._reading:
            # Another thread may have read it in the meantime. The video's own refusal says what is wrong.
            return self._kept.get(index) or self._read(index) or self._video.picture(index)

    def glance(self, index: int, *, nearby: bool = False) -> Picture:
        """A frame, or its preview if that is much sooner had. Failing that, if `nearby`, a keyframe."""
        if index in self._kept or self._comes_soon(index) or not 0 <= index < (self.length or 0):
            return self.picture(index)
        slow = nearby and self.previews.is_slow(index)
        return self.previews.picture(index) or self.picture(self.keyframe(index) if slow else index)

    def close(self) -> None:
        with self._reading:
            self._reader, self._next = iter(()), -_STRETCH

    def _comes_soon(self, index: int) -> bool:
        return max(self.keyframe(index), index - _STRETCH) <= self._next <= index

    def _read(self, index: int) -> Picture | None:
        if not 0 <= index < (self.length or 0):
            return None
        if not self._comes_soon(index):
            going_back = index + 1 in self._kept
            room = _KEPT_BYTES // (6 * self.size[0] * self.size[1])
            start = max(self.keyframe(index), index - min(_STRETCH, room) * going_back)
            self._reader = self.pictures(Span(start))
        self._next = -_STRETCH
        found = next((picture for picture in self._reader if picture.index >= index), None)
        if found is None or found.index != index:
            return None
        self._next = index + 1
        return found

    def _keep(self, picture: Picture) -> Picture:
        with self._keeping:
            self._kept[picture.index] = picture
            self._kept.move_to_end(picture.index)
            while (
                len(self._kept) > 1 and sum(item.pixels.nbytes for item in self._kept.values()) > _KEPT_BYTES
            ):
                self._kept.popitem(last=False)
        return picture
