"""Coloured blocks on grey ground, and a model that finds them."""

import cv2
import numpy as np

from masktrail.core import Mask, Picture
from masktrail.models.findings import Findings

RED, BLUE, WALL = (220, 30, 30), (30, 30, 220), (90, 90, 90)
SIZE = 180, 320


def ground(size=SIZE, seed=0):
    coarse = np.random.default_rng(seed).uniform(60, 200, (size[0] // 12, size[1] // 12))
    return np.repeat(cv2.resize(coarse, size[::-1]).astype(np.uint8)[..., None], 3, 2)


def scene(blocks, background=None):
    """Each block is (colour, x, y) or (colour, x, y, width, height). Later ones hide earlier ones."""
    pixels = (ground() if background is None else background).copy()
    for colour, x, y, *sides in blocks:
        width, height = sides or (20, 30)
        pixels[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)] = colour
    return pixels


def film(frames, fps=10):
    return [Picture(index, index / fps, pixels) for index, pixels in enumerate(frames)]


class Blobs:
    """Red blocks are cars and blue ones are people, unless `vote(call, channel)` gives other scores."""

    labels = "car", "person"
    min_score = 0.5
    draws_masks, gives_embeddings, tile = True, False, 640

    def __init__(self, vote=None, embeddings=False, smallest=0.0):
        self.vote = vote or (lambda call, channel: (0.9, 0) if channel == 0 else (0, 0.9))
        self.embeddings, self.smallest, self.calls = embeddings, smallest, 0

    def above(self, score):
        return self

    def find(self, pixels):
        masks, scores, looks = [], [], []
        for channel in (0, 2):
            count, parts = cv2.connectedComponents(
                (pixels[..., channel].astype(int) - pixels[..., 1] > 100).astype(np.uint8)
            )
            for mask in (Mask.from_array(parts == part) for part in range(1, count)):
                if mask.area >= max(self.smallest**2 * parts.size, 12):
                    masks.append(mask)
                    scores.append(self.vote(self.calls, channel))
                    looks.append((channel, 2 - channel, 0.3))
        self.calls += 1
        boxes = np.reshape([mask.box for mask in masks], (-1, 4)).astype(float)
        embeddings = np.reshape(looks, (-1, 3)) if self.embeddings else None
        return Findings(boxes, np.reshape(scores, (-1, 2)), masks, embeddings)
