"""Picking out the labels of one video from a source that may describe many."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from masktrail.core import Clip, Frame, MasktrailError, Replay
from masktrail.formats.context import Context
from masktrail.formats.files import stem, warn
from masktrail.formats.footage import sized
from masktrail.formats.reading import read_clips
from masktrail.video import Video, image_files


def labels_for(source: str | Path, video: Video, format: str | None = None) -> Clip:
    """The labels in `source` that describe `video`, with the video's own frame numbers and size."""
    _, clips = read_clips(Path(source), format, Context(media=video.path, size=video.size))
    images = image_files(video.path) if video.path and video.path.is_dir() else []
    by_stem = {image.stem: index for index, image in enumerate(images)}
    stills = all(clip.still for clip in clips)
    clip = _first_still(source, clips, video, by_stem) if stills else _named(source, clips, video)
    clip = replace(clip, media=video.path, still=False)

    def frames() -> Iterator[Frame]:
        for frame in clip.frames:
            index = by_stem.get(stem(frame), frame.index) if frame.name else frame.index
            yield sized(clip, replace(frame, index=index), video.size)

    return replace(clip, frames=Replay(frames))


def _named(source: str | Path, clips: list[Clip], video: Video) -> Clip:
    path = video.path.resolve() if video.path else Path()
    for matches in (
        clips,
        [clip for clip in clips if clip.media and clip.media.resolve() == path],
        [clip for clip in clips if clip.name == video.name],
        [clip for clip in clips if clip.name == path.parent.name],
    ):
        if len(matches) == 1:
            return matches[0]
    raise MasktrailError(f"{source} labels {len(clips)} videos, and none of them is named {video.name}")


def _first_still(source: str | Path, clips: list[Clip], video: Video, by_stem: dict[str, int]) -> Clip:
    """The earliest labelled image of the video. Ids mean nothing from one still to the next."""
    placed = [(index, clip) for clip in clips if (index := _index(clip.name, video, by_stem)) is not None]
    if not placed and len(clips) > 1:
        raise MasktrailError(f"{source} labels {len(clips)} images, and none is a frame of {video.source}")
    placed = sorted(placed, key=lambda each: each[0]) or [(0, clips[0])]
    labelled = (
        replace(clip, frames=[replace(frame, index=index)])
        for index, clip in placed
        for frame in clip.frames
        if frame.instances
    )
    first = next(labelled, placed[0][1])
    if next(labelled, None):
        warn(f"{source} does not link objects from image to image, so only {first.name} is used")
    return first


def _index(name: str, video: Video, by_stem: dict[str, int]) -> int | None:
    if by_stem or name == video.name:
        return by_stem.get(name) if by_stem else 0
    numbered = re.fullmatch(rf"(?:frame|{re.escape(video.name)})?[_-]?([0-9]+)", name, re.I)
    return int(numbered[1]) if numbered and int(numbered[1]) < (video.length or float("inf")) else None
