"""Detecting through a whole video: as a stream of frames, or into a run folder."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from masktrail.core import Frame, MasktrailError, Span
from masktrail.detect.counting import Counts, Line, Tally, Zone
from masktrail.detect.hindsight import bridge, erase
from masktrail.detect.session import DetectSession
from masktrail.detect.smoothing import smooth
from masktrail.models.detector import DEFAULT_DETECTOR
from masktrail.results import Output, Progress, Recorder, Summary
from masktrail.video import Video, open_video
from masktrail.video.video import EVERY_FRAME


@dataclass(frozen=True)
class DetectSummary(Summary):
    """`counts` has an entry for each line and zone. `advice` names a model that may suit the job better."""

    counts: Counts
    advice: str | None = None


def detect_frames(video: str | Path | int, *, frames: Span = EVERY_FRAME, **options: Any) -> Iterator[Frame]:
    """Each frame's objects, as they are known at the time. `options` are those of `DetectSession`."""
    with closing(open_video(video, stills=options.get("stills", False))) as footage:
        yield from map(DetectSession(**options).step, footage.pictures(frames))


def detect_to_run(
    video: str | Path | int | Video,
    output: Output | str | Path,
    *,
    frames: Span = EVERY_FRAME,
    lines: Sequence[Line] = (),
    zones: Sequence[Zone] = (),
    progress: Progress | None = None,
    session: DetectSession | None = None,
    **options: Any,
) -> DetectSummary:
    """Store a run and make its files. `options` are those of `DetectSession`, unless a `session` is given.

    Lines and zones are counted on the finished run, so resuming it with others needs no detection.
    """
    stills, tally = (session.choices if session else options).get("stills", False), Tally(lines, zones)
    if stills and (lines or zones):
        raise MasktrailError("lines and zones count objects that move, which unrelated stills cannot show")
    with closing(video if isinstance(video, Video) else open_video(video, stills=bool(stills))) as footage:
        session = session or DetectSession(**options)
        session.reset()
        with Recorder(Output.of(output), footage, frames, session.choices, progress) as recorder:
            if lines or zones:
                recorder.annotate = Tally(lines, zones).add_and_paint
            with recorder.until_stopped():
                _record(session, footage, frames, recorder)
            erase(recorder.run, session.tracker.doubted)
            for index in () if stills else smooth(recorder.run):
                recorder.report("smoothing", index)
            for frame in recorder.run.frames() if lines or zones else ():
                tally.add(frame)
            recorder.run.update({"counts": tally.counts})
            summary = recorder.finish(session.runtime.description)
            return DetectSummary(**vars(summary), counts=tally.counts, advice=_advice(session.choices))


def _advice(choices: dict[str, Any]) -> str | None:
    if choices["model"] == DEFAULT_DETECTOR and {"car", "truck", "bus"} & set(choices["classes"]):
        return "This detector misses most vehicles seen from straight above. For those, use --model aerial."
    return None


def _record(session: DetectSession, video: Video, span: Span, recorder: Recorder) -> None:
    if state := recorder.state:
        session.restore(state, lambda steps: video.picture(state["frame"] - steps * span.step))
        start = state["frame"] + span.step
        if start not in span:
            return
        span = replace(span, start=start)
    for picture in video.pictures(span):
        frame = session.step(picture)
        # Earlier frames are amended first: if this one is never stored, resuming comes to the same findings.
        if session.tracker.mistakes:
            erase(recorder.run, session.tracker.mistakes)
        if session.tracker.returns:
            bridge(recorder.run, session.tracker.returns, frame)
        recorder.add(picture, frame, session.state(), stills=session.choices["stills"])
        recorder.report("detecting", picture.index)
