"""Identity failures on generated clips of identical objects, and accuracy under noise and blur.

python benchmarks/lookalikes.py failures|curves [--peer] [--seeds N...] [--preset NAME]

The engine was tuned on seeds below 100. Figures are reported for the default seeds.
"""

import argparse
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from statistics import fmean

import cv2
import numpy as np
import plain
from look_scenes import STORIES, film

from masktrail.core import Frame, Mask, Picture
from masktrail.follow import FollowSession, Prompt
from masktrail.models.sam2 import DEFAULT_MODEL, Sam2
from masktrail.runtime import open_runtime

Follower = Callable[[Iterable[Picture], Mapping[int, Mask]], Iterable[Frame]]

_LASTING = 3
_NOISE, _BLUR = (0, 10, 20, 40, 80), (1, 2, 4, 8)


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


def report(name: str, verdicts: Sequence[Verdict]) -> None:
    print(
        f"{name:12} {len(verdicts):3} clips {sum(item.failures for item in verdicts):3} failures "
        f"{sum(item.frames_astray for item in verdicts):4} frames astray  "
        f"IoU {100 * fmean(item.iou for item in verdicts):.1f}",
        flush=True,
    )


def failures(follow: Follower, seeds: Sequence[int]) -> None:
    every = []
    for story in STORIES:
        every += [trial(follow, story, seed) for seed in seeds]
        report(story, every[-len(seeds) :])
    report("all", every)


def curves(follow: Follower, seeds: Sequence[int]) -> None:
    """Each story once, with the seeds in turn."""
    for kind, levels in ("noise", _NOISE), ("blur", _BLUR):
        for level in levels:
            clips = [(story, seeds[row % len(seeds)]) for row, story in enumerate(STORIES)]
            report(f"{kind} {level}", [trial(follow, *clip, **{kind: level}) for clip in clips])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["failures", "curves"])
    parser.add_argument("--peer", action="store_true", help="measure SAM 2.1 as published")
    parser.add_argument("--seeds", type=int, nargs="+", default=[100, 101, 102])
    parser.add_argument("--preset", default="balanced")
    arguments = parser.parse_args()
    if arguments.peer:
        network = Sam2(DEFAULT_MODEL, open_runtime())
        follow = lambda pictures, masks: plain.follow(network, pictures, masks)  # noqa: E731
    else:
        follow = with_session(FollowSession(preset=arguments.preset))
    globals()[arguments.part](follow, arguments.seeds)


if __name__ == "__main__":
    main()
