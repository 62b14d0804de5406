"""Labelled frames that can be drawn in any order."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from masktrail.core import Box, Clip, Frame, Instance, Size
from masktrail.formats.footage import image_finder, with_pictures
from masktrail.video import read_image

_CACHED_BYTES = 2 * 2**30


@dataclass(frozen=True, eq=False)
class Example:
    """A labelled frame. In the boxes `complete`, every object of `classes` is among `objects` or in `crowds`.

    `image` is None if the labels are used without pictures.
    """

    index: int
    image: Path | None
    size: Size
    objects: tuple[Instance, ...]
    crowds: tuple[Instance, ...]
    complete: tuple[Box, ...]
    classes: frozenset[str]
    reel: "list[Example]" = field(repr=False)
    """The labelled frames of its video in order, of which it is number `place`."""
    place: int

    def knows(self, points: NDArray[np.floating]) -> NDArray[np.bool_]:
        """Whether an object at each of `points` (n, 2) would be labelled. Off the picture there is none."""
        outside = ~within(points, [(0, 0, *self.size[::-1])])
        return outside | within(points, self.complete) & ~within(points, [item.box for item in self.crowds])


@dataclass(frozen=True, eq=False)
class Sheet:
    """An example's pixels, and for each the place in `objects` plus 1 of the object there, or 0."""

    pixels: NDArray[np.uint8]
    slots: NDArray[np.uint16]


class Corpus:
    """The frames of `clips`. Those of video files are first written to `scratch`, as seeking is slow."""

    def __init__(self, clips: Sequence[Clip], scratch: Path | None) -> None:
        numbers = count()
        self.reels = [reel for clip in clips if (reel := _reel(clip, scratch, numbers))]
        self.examples = [example for reel in self.reels for example in reel]
        pixels = np.mean([np.prod(example.size) for example in self.examples]) if self.examples else 1
        self.sheet = lru_cache(int(_CACHED_BYTES / (5 * pixels)) + 1)(_sheet)

    @property
    def fingerprint(self) -> str:
        """Changes with the labels, and not with where they lie."""
        labels = [(e.size, e.complete, [(i.id, i.label, i.box) for i in e.objects]) for e in self.examples]
        return hashlib.sha256(repr(labels).encode()).hexdigest()[:16]


def within(points: NDArray[np.floating], boxes: Sequence[Box] | NDArray[np.floating]) -> NDArray[np.bool_]:
    """For each of `points` (n, 2), whether it lies in any of the boxes."""
    corners = np.reshape(boxes, (-1, 1, 4))
    return np.asarray(((points >= corners[..., :2]) & (points < corners[..., 2:])).all(-1).any(0))


def _reel(clip: Clip, scratch: Path | None, numbers: Iterator[int]) -> list[Example]:
    reel: list[Example] = []
    for frame, image in _with_images(clip, scratch, numbers):
        assert frame.size is not None
        whole = (0, 0, frame.size[1], frame.size[0])
        complete = (whole,) if clip.complete is None else tuple(clip.complete.get(frame.index, ()))
        objects = tuple(item for item in frame.instances if not item.crowd and _visible(item))
        crowds = tuple(item for item in frame.instances if item.crowd)
        classes = frozenset(clip.categories.values())
        reel.append(
            Example(frame.index, image, frame.size, objects, crowds, complete, classes, reel, len(reel))
        )
    return reel


def _visible(item: Instance) -> bool:
    return (
        item.box[2] > item.box[0] and item.box[3] > item.box[1] and (item.mask is None or item.mask.area > 0)
    )


def _with_images(
    clip: Clip, scratch: Path | None, numbers: Iterator[int]
) -> Iterator[tuple[Frame, Path | None]]:
    if scratch is None:
        yield from ((frame, None) for frame in clip.frames)
    elif find := image_finder(clip):
        yield from ((frame, find(frame)) for frame in clip.frames)
    else:
        scratch.mkdir(exist_ok=True)
        for frame, picture in with_pictures(clip):
            file = scratch / f"{next(numbers)}.jpg"
            Image.fromarray(picture.pixels).save(file, quality=97, subsampling=0)
            yield frame, file


def _sheet(example: Example) -> Sheet:
    assert example.image is not None
    slots = np.zeros(example.size, np.uint16)
    masks = [(item.mask, slot) for slot, item in enumerate(example.objects, 1) if item.mask]
    for mask, slot in sorted(masks, key=lambda pair: -pair[0].area):
        x0, y0, x1, y1 = mask.box
        slots[y0:y1, x0:x1][mask.crop()] = slot
    return Sheet(read_image(example.image), slots)
