"""Frames without their instances: what a results file borrows from the ground truth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from masktrail.core import Clip, Frame, Replay


@dataclass(frozen=True)
class Outlined(Replay):
    """Frames whose indices, sizes and names are known before any mask is decoded."""

    blanks: Sequence[Frame]


def blank_frames(clip: Clip) -> Sequence[Frame]:
    if isinstance(clip.frames, Outlined):
        return clip.frames.blanks
    return [replace(frame, instances=()) for frame in clip.frames]
