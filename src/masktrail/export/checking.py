"""An export against PyTorch: step by step, and over a whole run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import TYPE_CHECKING, Self

import numpy as np

from masktrail.core import Clip, Frame
from masktrail.metrics import pair_clips, score_vis, score_vos
from masktrail.runtime import Step

if TYPE_CHECKING:
    from masktrail.export.recording import Calls

_MOST_TRACKS = 5000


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


@dataclass(frozen=True)
class Cost:
    """Scores in percent by `measure`. Unless the clip is `labelled`, the float32 run counts as the truth."""

    measure: str
    labelled: bool
    float32: float
    int8: float

    @classmethod
    def of(cls, follows: bool, truth: Sequence[Clip] | None, wanted: list[Clip], found: list[Clip]) -> Self:
        if truth is None and not follows:
            # One id more or less would cost whole tracks, which says nothing of their quality.
            wanted, found = _as_stills(wanted), _as_stills(found)
        scores = []
        for run in wanted, found:
            pairs = pair_clips(truth or wanted, run)
            summary = (score_vos(pairs) if follows else score_vis(pairs, max_tracks=_MOST_TRACKS)).summary
            name = next(name for name in ("AP50", "J&F-Mean", "J-Mean") if name in summary)
            scores.append(100 * (summary[name] or 0))
        return cls(name.removesuffix("-Mean"), truth is not None, *scores)


def _frames(run: Sequence[Clip]) -> list[Frame]:
    return [frame for clip in run for frame in clip.frames]


def _as_stills(run: list[Clip]) -> list[Clip]:
    return [
        Clip(str(place), [replace(frame, index=0)], run[0].origin, still=True)
        for place, frame in enumerate(_frames(run))
    ]
