"""The labels of one video: the stream that every format is read into and written from."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from masktrail.core.frame import Frame


@dataclass(frozen=True)
class Clip:
    """Labelled frames in rising order. They can be iterated many times, and may be read anew each time.

    A frame that is listed without instances is known to be empty; one that is not listed is unlabelled.
    `origin` is the file or folder the labels came from. `media` is the video, image folder or image that
    they describe, if it is at hand.
    """

    name: str
    frames: Iterable[Frame]
    origin: Path
    media: Path | None = None


@dataclass(frozen=True)
class Replay:
    """Frames that `read` produces anew for each pass, so that a long clip is never held in memory."""

    read: Callable[[], Iterator[Frame]]

    def __iter__(self) -> Iterator[Frame]:
        return self.read()
