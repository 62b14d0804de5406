"""What int8 costs in accuracy, on the clip that it was calibrated on."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from masktrail.core import Clip, MasktrailError
from masktrail.export.trial import Trial
from masktrail.formats import labels_for, read
from masktrail.metrics import pair_clips, score_vis, score_vos
from masktrail.video import open_video

_MOST_TRACKS = 5000


@dataclass(frozen=True)
class Cost:
    """Scores in percent by `measure`. Unless the clip is `labelled`, the float32 run counts as the truth."""

    measure: str
    labelled: bool
    float32: float
    int8: float


def costing(trial: Trial, float32: list[Clip]) -> Callable[[list[Clip]], Cost]:
    """Gives the function that scores the int8 run. Labels that do not fit are refused now."""
    if not any(frame.instances for clip in float32 for frame in clip.frames):
        raise MasktrailError(f"the model finds nothing in {trial.clip}, so int8 cannot be fitted to it")
    labelled, follows = trial.truth is not None, bool(trial.prompts)
    # Against another run, one id more or less would cost whole tracks, and so would one rare class.
    arrange = (lambda run: run) if labelled or follows else _as_stills
    truth = _labels(trial, float32) if labelled else arrange(float32)
    options: dict[str, Any] = {"frames": None if truth[0].still else trial.frames}
    options |= {} if follows else {"class_agnostic": not labelled, "max_tracks": _MOST_TRACKS}

    def score(run: list[Clip]) -> tuple[str, float]:
        summary = (score_vos if follows else score_vis)(pair_clips(truth, arrange(run)), **options).summary
        name = next(name for name in ("AP50", "J&F-Mean", "J-Mean") if name in summary)
        return name.removesuffix("-Mean"), 100 * (summary[name] or 0)

    measure, before = score(float32)
    return lambda int8: Cost(measure, labelled, before, score(int8)[1])


def _labels(trial: Trial, run: list[Clip]) -> list[Clip]:
    """Of what `run` covers. The source may be a whole data set."""
    assert trial.clip is not None and trial.truth is not None
    if not trial.stills:
        with closing(open_video(trial.clip)) as video:
            return [labels_for(trial.truth, video)]
    names = {clip.name for clip in run}
    if not (truth := [clip for clip in read(trial.truth) if clip.name in names]):
        raise MasktrailError(f"{trial.truth} labels none of the images in {trial.clip}")
    return truth


def _as_stills(run: list[Clip]) -> list[Clip]:
    frames = (frame for clip in run for frame in clip.frames)
    return [
        Clip(str(place), [replace(frame, index=0)], run[0].origin, still=True)
        for place, frame in enumerate(frames)
    ]
