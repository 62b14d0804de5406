"""Following through a whole video: as a stream of frames, or into a run folder."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from masktrail.core import Frame, Span
from masktrail.follow.passes import record
from masktrail.follow.plan import Plan
from masktrail.follow.prompt import Prompt
from masktrail.follow.prompt_files import read_prompts
from masktrail.follow.session import FollowSession
from masktrail.results import Output, Progress, Summary
from masktrail.video import Video, open_video
from masktrail.video.video import EVERY_FRAME

Source = str | Path | int | Video
Prompts = Iterable[Prompt] | str | Path


def follow_frames(
    video: Source, prompts: Prompts, *, frames: Span = EVERY_FRAME, **options: Any
) -> Iterator[Frame]:
    """Each frame's objects, as they are known at the time: an object starts at its first prompt.

    `prompts` may be a file of prompts or of labels. `options` are those of `FollowSession`.
    """
    with _planned(video, prompts, frames) as (footage, plan):
        session = FollowSession(**options)
        for picture in footage.pictures(frames):
            yield session.step(picture, plan.forwards(picture.index))
        plan.warn_of_unreached(session.index, footage)


def follow_to_run(
    video: Source,
    prompts: Prompts,
    output: Output | str | Path,
    *,
    frames: Span = EVERY_FRAME,
    progress: Progress | None = None,
    session: FollowSession | None = None,
    **options: Any,
) -> Summary:
    """Store a run and make its files. Unless the video is live, objects are followed backwards too.

    A `session` takes the place of `options`, so that one loaded model serves many videos.
    """
    with _planned(video, prompts, frames) as (footage, plan):
        session = session or FollowSession(**options)
        return record(session, footage, plan, Output.of(output), progress, not footage.live)


@contextmanager
def _planned(video: Source, prompts: Prompts, span: Span) -> Iterator[tuple[Video, Plan]]:
    with closing(video if isinstance(video, Video) else open_video(video)) as footage:
        given = read_prompts(prompts, footage) if isinstance(prompts, str | Path) else prompts
        yield footage, Plan.of(given, footage, span)
