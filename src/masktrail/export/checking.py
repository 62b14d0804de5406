"""An export against PyTorch: step by step, and over a whole run."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING, Self

import numpy as np

from masktrail.core import Clip, Frame
from masktrail.runtime import Step

if TYPE_CHECKING:
    from masktrail.export.recording import Calls


def difference(calls: "Calls", step: Step) -> float:
    """The error's length over the result's, in the worst output, over the run's last call and its first.

    Indices are left out, as equal scores may be ranked either way.
    """
    errors = [
        np.linalg.norm(found - wanted) / (np.linalg.norm(wanted) + 1e-12)
        for inputs in (calls.last, *calls.spread[:1])
        for wanted, found in zip(calls.results(inputs), step(*inputs), strict=True)
        if wanted.dtype.kind == "f"
    ]
    return float(np.max(errors))


@dataclass(frozen=True)
class Agreement:
    """Of two runs. `iou` is the mean over the `masks` of both, where one without its twin has 0."""

    frames: int
    masks: int
    same_ids: bool
    iou: float

    @classmethod
    def of(cls, first: Sequence[Clip], second: Sequence[Clip]) -> Self:
        wanted, found = (
            {
                (place, item.id): item.mask
                for place, frame in enumerate(_frames(run))
                for item in frame.instances
                if item.mask
            }
            for run in (first, second)
        )
        ious = [mask.iou(found[key]) for key, mask in wanted.items() if key in found]
        ious += [0] * len(wanted.keys() ^ found.keys())
        return cls(len(_frames(first)), len(ious), wanted.keys() == found.keys(), fmean(ious or [1]))


def _frames(run: Sequence[Clip]) -> list[Frame]:
    return [frame for clip in run for frame in clip.frames]
