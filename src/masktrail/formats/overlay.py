"""The video with its masks, ids and trails drawn on it."""

from pathlib import Path

from masktrail.core import Clip
from masktrail.formats.footage import footage_of, with_pictures
from masktrail.video import OverlayWriter


def write_clip(clip: Clip, file: Path) -> None:
    video = footage_of(clip, "an overlay")
    with OverlayWriter(file, video.size, video.fps) as overlay:
        for frame, picture in with_pictures(clip, video):
            overlay.write(picture, frame)
