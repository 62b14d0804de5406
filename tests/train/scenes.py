"""Small labelled data sets of coloured shapes, and settings with which training takes a moment."""

import cv2
import numpy as np
from PIL import Image

from masktrail.core import Clip, Frame, Instance, Mask
from masktrail.formats import write

SIZE = 96, 128
COLOURS = {"disc": (230, 40, 40), "block": (40, 60, 230)}
SMALL = {
    "ht-vis": {"pretrained": "none", "crop": 96, "batch": 4, "longest_side": 0},
    "shape-motion": {"pretrained": "none", "crop": 160, "batch": 1, "short_side": 160, "focus": 60},
    "motion": {"batch": 2},
}


def scene(objects, seed=0):
    """The pixels and instances of `objects`, each (label, x, y)."""
    coarse = np.random.default_rng(seed).uniform(70, 170, (8, 10, 1)) * (0.8, 1, 0.8)
    pixels, instances = cv2.resize(coarse, SIZE[::-1]).astype(np.uint8), []
    rows, columns = np.indices(SIZE)
    for id_, (label, x, y) in enumerate(objects, 1):
        inside = np.linalg.norm([columns - x, rows - y], 2 if label == "disc" else np.inf, 0) < 11
        pixels[inside], mask = COLOURS[label], Mask.from_array(inside)
        instances.append(Instance(id_, mask.box, mask, label))
    return pixels, tuple(instances)


def video(folder, length=8, seed=0, kept=(1, 2, 3)):
    """A folder of frames in which two discs and a block move. Only the objects `kept` are labelled."""
    folder.mkdir(parents=True)
    frames = []
    for index in range(length):
        objects = ("disc", 20 + 3 * index, 22), ("disc", 108 - 3 * index, 72), ("block", 22, 78 - index)
        pixels, instances = scene(objects, seed)
        Image.fromarray(pixels).save(folder / f"{index:05d}.png")
        frames.append(
            Frame(index, tuple(i for i in instances if i.id in kept), SIZE, name=f"{index:05d}.png")
        )
    return Clip(folder.name, frames, folder, folder)


def as_run(folder, name="run", **options):
    return write(video(folder / f"{name}-frames", **options), "run", folder / name)


def flags(kind, **changes):
    return [f"--set={name}={value}" for name, value in {**SMALL[kind], **changes}.items()]
