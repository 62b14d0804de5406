"""Sets of unrelated images, in which each image is a clip of one frame."""

from dataclasses import replace
from pathlib import Path

from masktrail.core import Clip, Frame
from masktrail.formats.files import posix, stem


def as_stills(clip: Clip) -> list[Clip]:
    """Each frame of an image folder as a clip of its own."""
    return [
        replace(
            clip, name=stem(frame), frames=[replace(frame, index=0)], media=_image(clip, frame), still=True
        )
        for frame in clip.frames
    ]


def _image(clip: Clip, frame: Frame) -> Path | None:
    if clip.media and clip.media.is_dir():
        return clip.media / posix(frame.name).name if frame.name else None
    return clip.media if frame.name else None
