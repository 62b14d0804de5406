"""The labels of one video: the stream that every format is read into and written from."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from masktrail.core.frame import Box, Frame
from masktrail.core.span import Span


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
    still: bool = False
    """The clip is one image of a set of unrelated ones."""
    open_ended: bool = False
    """The source does not say how long the video is. Any frames after the last listed one are empty."""
    span: Span | None = None
    """The frames that a finished run was asked for, if it was made for only part of its video."""
    split: str | None = None
    """The part of a data set that the clip belongs to, such as `train`."""
    number: int | None = None
    """The source's id for the video or image, by which results files name it."""
    categories: Mapping[int, str] = field(default_factory=dict)
    """The source's class names by its ids, including classes that have no instance here."""
    object_frames: Mapping[int, frozenset[int]] = field(default_factory=dict)
    """For YouTube-VOS, the indices of the frames that `meta.json` lists for each object."""
    complete: Mapping[int, Sequence[Box]] | None = None
    """If only some objects are labelled: by frame index, the regions in which all of them are."""


@dataclass(frozen=True)
class Replay:
    """Frames that `read` produces anew for each pass, so that a long clip is never held in memory."""

    read: Callable[[], Iterator[Frame]]

    def __iter__(self) -> Iterator[Frame]:
        return self.read()
