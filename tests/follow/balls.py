"""Short clips of striped balls on grass, whose true masks are known."""

import json

import cv2
import numpy as np
from PIL import Image

from masktrail.core import Mask

SIZE = 180, 320
RADIUS = 18
COLOURS = {1: (220, 40, 40), 2: (40, 80, 230), 3: (240, 220, 40)}
_GRASS = cv2.resize(
    np.random.default_rng(0).integers((40, 100, 40), (80, 150, 80), (30, 50, 3), np.uint8), SIZE[::-1]
)


def draw(centres):
    """The pixels and masks of balls at `centres` by id. Later ones are in front."""
    pixels, owners = _GRASS.copy(), np.zeros(SIZE, np.uint8)
    for id_, (x, y) in centres.items():
        cv2.circle(pixels, (x, y), RADIUS, COLOURS[id_], -1)
        cv2.line(pixels, (x - 8, y - 8), (x + 8, y + 8), tuple(level * 3 // 4 for level in COLOURS[id_]), 2)
        cv2.circle(owners, (x, y), RADIUS, id_, -1)
    return pixels, {id_: Mask.from_array(owners == id_) for id_ in centres}


def rolling(index):
    """Two balls that roll towards each other, well apart."""
    return draw({1: (50 + 6 * index, 50), 2: (270 - 6 * index, 130)})


def save_frames(folder, length, name="{:05d}.png"):
    folder.mkdir(parents=True)
    for index in range(length):
        Image.fromarray(rolling(index)[0]).save(folder / name.format(index))
    return folder


def save_masks(file, masks):
    image = Image.fromarray(sum(id_ * mask.to_array().astype(np.uint8) for id_, mask in masks.items()))
    image.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
    file.parent.mkdir(parents=True, exist_ok=True)
    image.save(file)
    return file


def masks_in(frame):
    return {item.id: item.mask for item in frame.instances}


def tracks(run):
    """The masks by id in each line of a run's `tracks.jsonl`, by frame."""
    lines = map(json.loads, (run / "tracks.jsonl").read_text().splitlines())
    return {
        line["frame"]: {item["id"]: Mask.from_rle(**item["mask"]) for item in line["instances"]}
        for line in lines
    }


def agree(found, truth, least=0.85):
    return found.keys() == truth.keys() and all(found[id_].iou(truth[id_]) > least for id_ in truth)
