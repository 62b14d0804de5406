"""The video with its masks, ids and trails drawn on it. Stills are shown for a second each."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from masktrail.core import Clip
from masktrail.formats.footage import with_pictures
from masktrail.formats.losses import Losses
from masktrail.formats.stills import as_sequence
from masktrail.video import OverlayWriter


def write(clips: Sequence[Clip], path: Path, losses: Losses) -> None:
    with OverlayWriter(path) as overlay:
        if not clips[0].still:
            for frame, picture in with_pictures(clips[0]):
                overlay.write(picture, frame)
            return
        for clip, frame in zip(clips, as_sequence(clips).frames, strict=True):
            [(_, picture)] = with_pictures(clip)
            overlay.write(replace(picture, time=frame.index), frame)
