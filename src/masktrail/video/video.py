"""What every source of pictures offers."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from masktrail.core import MasktrailError, Picture, Size, Span

LONGEST_SIDE = 16384
EVERY_FRAME = Span()
DEFAULT_FPS = 24.0
_FRAMES_WORTH_A_SEEK = 8


class Video(ABC):
    """The frames of a file, an image folder, a camera or a stream, as a player shows them.

    `source` is safe to print and store. A `live` video can be read once, and has no `path` or `length`.
    `broke_off` says where and why the frames end early. Some breaks are only met while reading, and they
    shorten `length`, so look at both again afterwards. `dropped` counts the frames that a live video has
    passed over because its reader was behind.
    """

    name: str
    source: str
    size: Size
    fps: float
    path: Path | None = None
    length: int | None = None
    broke_off: str | None = None
    dropped: int = 0

    @property
    def live(self) -> bool:
        return self.path is None

    @abstractmethod
    def pictures(self, span: Span = EVERY_FRAME) -> Iterator[Picture]:
        """The frames of `span` in display order, each with pixels of its own."""

    @abstractmethod
    def pictures_backwards(self, span: Span = EVERY_FRAME) -> Iterator[Picture]:
        """The frames of `pictures(span)`, last first."""

    def picture(self, index: int) -> Picture:
        """Frame `index`, counted from 0."""
        found = next(self.pictures(Span(index, index + 1)), None) if index >= 0 else None
        if found is None:
            extent = f": its frames are 0 to {self.length - 1}" if self.length else ""
            raise MasktrailError(f"{self.source} has no frame {index}{extent}")
        return found

    def pictures_at(self, indices: Iterable[int]) -> Iterator[Picture]:
        """The frames with these rising numbers, up to the first that the video lacks."""
        pictures: Iterator[Picture] = iter(())
        last, step, gaps = None, 1, deque[int](maxlen=3)
        for index in indices:
            gaps.append(1 if last is None else index - last)
            # At a steady step, the frames in between need not be turned into pixels.
            wanted = gaps[0] if gaps.count(gaps[0]) == gaps.maxlen else 1 if gaps[-1] % step else step
            if last is None or wanted != step or self.keyframe(index) > last + _FRAMES_WORTH_A_SEEK:
                pictures, step = self.pictures(Span(index, None, wanted)), wanted
            found = next((picture for picture in pictures if picture.index == index), None)
            if found is None:
                return
            yield found
            last = index

    def time(self, index: int) -> float:
        """The seconds from the first frame to frame `index`, which is not decoded for that."""
        return index / self.fps

    def keyframe(self, index: int) -> int:
        """The nearest frame at or before `index` that can be had without decoding any other."""
        return index

    def keep(self, indices: Iterable[int]) -> None:  # noqa: B027
        """Never drop these frames. Only a live video drops any."""

    def close(self) -> None:  # noqa: B027
        """Let go of a camera or a stream. Files and folders hold nothing open between passes."""

    def _break_off(self, index: int, reason: str) -> None:
        """Note that frame `index` and all after it cannot be had."""
        self.broke_off = f"{self.source} breaks off at frame {index}: {reason}"
        if not self.live:
            self.length = index


def check_size(size: Size, source: object) -> None:
    """Refuse a frame that is past the limit."""
    if max(size) > LONGEST_SIDE:
        raise MasktrailError(f"{source} is {size[1]}x{size[0]} pixels: the limit is {LONGEST_SIDE} a side")
