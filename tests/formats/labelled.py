"""Small labelled sets, and ways to compare them."""

import warnings
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from masktrail.core import Clip, Frame, Instance, Mask

SIZE = 40, 60


def block(x0, y0, x1, y1, size=SIZE):
    return Mask.from_crop(np.ones((y1 - y0, x1 - x0), bool), x0, y0, size)


RING = block(5, 5, 25, 25) - block(10, 10, 20, 20)
PAIR = block(30, 2, 36, 9) | block(45, 20, 60, 40)


def shown(id, mask, label="car", **rest):
    return Instance(id, mask.box, mask, label, **rest)


def clip_of(*frames, name="street", size=SIZE, **rest):
    listed = [Frame(index, tuple(instances), size) for index, instances in enumerate(frames)]
    return Clip(name, listed, Path(f"{name}.labels"), **rest)


def street(**rest):
    """A ring that leaves for a frame, and an object in two parts that comes late."""
    both = [shown(1, RING), shown(3, PAIR, "pedestrian")]
    return clip_of(both[:1], [], both, both[1:], **rest)


def image_folder(folder, count=4, size=SIZE):
    folder.mkdir(parents=True)
    for index in range(count):
        pixels = np.random.default_rng(index).integers(0, 256, (*size, 3), np.uint8)
        Image.fromarray(pixels).save(folder / f"{index:05d}.jpg")
    return folder


def contents(clips, *fields):
    """The chosen fields of every instance, frame by frame."""
    return [
        [
            tuple(getattr(item, field) for field in fields)
            for item in sorted(frame.instances, key=lambda i: i.id)
        ]
        for clip in clips
        for frame in clip.frames
    ]


@contextmanager
def heard():
    """Gives a list that afterwards holds the text of each warning."""
    texts = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield texts
    texts += [str(warning.message) for warning in caught]
