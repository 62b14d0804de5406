"""Following every sequence of a data set, by the rules of the DAVIS and YouTube-VOS servers."""

import os
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from masktrail.core import MasktrailError, Span
from masktrail.follow.passes import record
from masktrail.follow.plan import Plan
from masktrail.follow.prompt import first_of_each
from masktrail.follow.prompt_files import prompts_in
from masktrail.follow.session import FollowSession
from masktrail.formats import read, write
from masktrail.formats.files import distinct, folders
from masktrail.formats.replacing import check_free, check_ours
from masktrail.results import Output, Progress, Summary
from masktrail.store import Run
from masktrail.video import image_files, open_video
from masktrail.video.video import EVERY_FRAME


def is_split(source: str | Path) -> bool:
    """Whether this is a list of sequences, or a folder that holds folders and no frames of its own."""
    path = Path(source)
    if os.path.isdir(source):  # noqa: PTH112, as Path.is_dir fails on a long URL
        return bool(folders(path)) and not image_files(path)
    return path.suffix.lower() == ".txt" and "ImageSets" in path.absolute().parts


def follow_split(
    labels: str | Path,
    output: Output | str | Path,
    *,
    media: str | Path | None = None,
    frames: Span = EVERY_FRAME,
    progress: Progress | None = None,
    **options: Any,
) -> Iterator[Summary]:
    """Follow each object forwards from the first frame that labels it, and yield each sequence's summary.

    `media` is the folder of sequences, if the labels do not lead to it. Runs go to `runs/<sequence>` in the
    output folder and, after the last, masks go to `Annotations/<sequence>`.
    """
    output, clips = Output.of(output), read(labels, media=media)
    masks = Path(output.folder, "Annotations")
    places = [Path(output.folder, "runs", name) for name in distinct(clip.name for clip in clips)]
    outputs = [replace(output, folder=folder) for folder in places]
    check_free(masks, [clip.origin for clip in clips], output.resume or output.overwrite)
    check_ours(masks)
    for clip, item in zip(clips, outputs, strict=True):
        if clip.media is None:
            raise MasktrailError(f"the frames of {clip.name} are not beside its labels in {clip.origin}")
        item.check_free()
    session, results = FollowSession(**options), []
    for clip, item in zip(clips, outputs, strict=True):
        video = open_video(str(clip.media))
        plan = Plan.of(first_of_each(prompts_in(clip)), video, frames)
        yield record(session, video, plan, item, progress and _named(progress, clip.name), both_ways=False)
        with Run.open(item.folder) as run:
            results.append(replace(run.clip(), name=clip.name, split=clip.split or "results"))
    with warnings.catch_warnings():
        # The runs beside the masks keep what those cannot hold.
        warnings.filterwarnings("ignore", "left out")
        write(results, "davis", masks, overwrite=True)


def _named(progress: Progress, name: str) -> Progress:
    return lambda stage, done, total: progress(f"{name}: {stage}", done, total)
