"""Whether a follower kept to its object in a generated clip."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from statistics import fmean

import cv2
import numpy as np

from masktrail.core import Frame, Mask, Picture
from masktrail.follow import FollowSession, Prompt

from .scenes import film

Follower = Callable[[Iterable[Picture], Mapping[int, Mask]], Iterable[Frame]]

_LASTING = 3


@dataclass(frozen=True)
class Verdict:
    """An object is astray in a frame if its mask covers most of a twin, or misses most of the object.

    Only objects of which half or more shows count. A failure is a stretch of 3 or more frames astray.
    """

    failures: int
    frames_astray: int
    iou: float


def judge(truth: Sequence[Frame], found: Sequence[Frame]) -> Verdict:
    failures, frames_astray, ious = 0, 0, []
    for id_, first in first_masks(truth).items():
        astray, nothing = [], first - first
        for true, frame in zip(truth[1:], found[1:], strict=True):
            mask = next((item.mask for item in frame.instances if item.id == id_), nothing)
            ious.append(mask.iou(next((item.mask for item in true.instances if item.id == id_), nothing)))
            shown = [item for item in true.instances if item.score >= 0.5]
            astray.append(any((2 * (mask & i.mask).area > i.mask.area) != (i.id == id_) for i in shown))
        failures += sum(wrong and len(list(stretch)) >= _LASTING for wrong, stretch in groupby(astray))
        frames_astray += sum(astray)
    return Verdict(failures, frames_astray, fmean(ious))


def first_masks(truth: Sequence[Frame]) -> dict[int, Mask]:
    return {item.id: item.mask for item in truth[0].instances if item.label == "followed"}


def with_session(session: FollowSession) -> Follower:
    def follow(pictures: Iterable[Picture], masks: Mapping[int, Mask]) -> Iterator[Frame]:
        session.reset()
        prompts = [Prompt(id_, mask=mask) for id_, mask in masks.items()]
        return (session.step(picture, [] if picture.index else prompts) for picture in pictures)

    return follow


def trial(follow: Follower, story: str, seed: int, noise: float = 0, blur: float = 0) -> Verdict:
    """`noise` and `blur` are the deviations of Gaussians, in grey levels and in pixels."""
    pictures, truth = zip(*film(story, seed), strict=True)
    random = np.random.default_rng(seed)

    def spoilt(picture: Picture) -> Picture:
        pixels = cv2.GaussianBlur(picture.pixels, (0, 0), blur) if blur else picture.pixels
        pixels = pixels + random.normal(0, noise, pixels.shape) if noise else pixels
        return replace(picture, pixels=pixels.clip(0, 255).astype(np.uint8))

    return judge(truth, list(follow(map(spoilt, pictures), first_masks(truth))))
