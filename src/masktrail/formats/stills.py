"""Sets of unrelated images, in which each image is a clip of one frame."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from masktrail.core import Clip, Frame, Replay
from masktrail.formats.files import sequence_name, stem
from masktrail.formats.footage import first_inside


def as_stills(clip: Clip) -> list[Clip]:
    """Each frame of an image folder as a clip of its own."""
    common = replace(clip, still=True, open_ended=False, span=None)
    return [
        replace(
            common,
            name=stem(frame),
            frames=[replace(frame, index=0)],
            media=_image(clip, frame),
            complete=None if clip.complete is None else {0: clip.complete.get(frame.index, ())},
        )
        for frame in clip.frames
    ]


def as_sequence(stills: Sequence[Clip]) -> Clip:
    """The stills as the frames of one clip, in which no id is used twice."""
    images = [clip.media.resolve() for clip in stills if clip.media]
    folder = (
        Path(os.path.commonpath([image.parent for image in images])) if len(images) == len(stills) else None
    )

    def frames() -> Iterator[Frame]:
        ids = count(1)
        for index, clip in enumerate(stills):
            [frame] = clip.frames
            name = (
                images[index].relative_to(folder).as_posix() if folder else frame.name or f"{clip.name}.jpg"
            )
            instances = tuple(replace(item, id=next(ids)) for item in frame.instances)
            yield replace(frame, index=index, instances=instances, name=name)

    return Clip(sequence_name(stills[0].origin.parent), Replay(frames), stills[0].origin, folder)


def _image(clip: Clip, frame: Frame) -> Path | None:
    if clip.media and clip.media.is_dir():
        return first_inside([clip.media], frame.name) if frame.name else None
    return clip.media if frame.name else None
