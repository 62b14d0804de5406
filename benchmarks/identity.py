"""Identity failures on generated clips of identical objects, and accuracy under noise and blur.

python benchmarks/identity.py failures|curves [--peer] [--seeds N...] [--preset NAME]

The engine was tuned on seeds below 100. Figures are reported for the default seeds.
"""

import argparse
from collections.abc import Sequence
from functools import partial
from statistics import fmean

import plain
from lookalikes.judging import Follower, Verdict, trial, with_session
from lookalikes.scenes import STORIES

from masktrail.follow import FollowSession
from masktrail.models.sam2 import DEFAULT_MODEL, Sam2
from masktrail.runtime import open_runtime

_NOISE, _BLUR = (0, 20, 40, 80), (2, 4, 8)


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
        follow = partial(plain.follow, Sam2(DEFAULT_MODEL, open_runtime()))
    else:
        follow = with_session(FollowSession(preset=arguments.preset))
    (failures if arguments.part == "failures" else curves)(follow, arguments.seeds)


if __name__ == "__main__":
    main()
