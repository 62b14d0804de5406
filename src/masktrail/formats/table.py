"""A table for spreadsheets, with a row for each object in each frame."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from masktrail.core import Clip, Frame
from masktrail.formats.fields import area, short
from masktrail.formats.footage import image_finder, with_media
from masktrail.formats.losses import Losses
from masktrail.video import open_video

_COLUMNS = "video,frame,time,id,class,score,x0,y0,x1,y1,centre_x,centre_y,area,crowd,model_labelled"


def write(clips: Sequence[Clip], path: Path, losses: Losses) -> None:
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(_COLUMNS.split(","))
        for clip in clips:
            for frame in _timed(clip):
                moment = as_text(clip.name), frame.index, "" if frame.time is None else short(frame.time)
                for item in frame.instances:
                    x0, y0, x1, y1 = item.box
                    numbers = map(short, (item.score, *item.box, (x0 + x1) / 2, (y0 + y1) / 2, area(item)))
                    marks = int(item.crowd), int(item.model_labelled)
                    rows.writerow([*moment, item.id, as_text(item.label), *numbers, *marks])


def _timed(clip: Clip) -> Iterable[Frame]:
    """Labels that have no times take them from their video file."""
    untimed = all(frame.time is None for frame in islice(clip.frames, 1))
    if untimed and clip.media and image_finder(clip) is None:
        video = open_video(clip.media)
        return (replace(frame, time=video.time(frame.index)) for frame in with_media(clip, clip.media).frames)
    return clip.frames


def as_text(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text[:1] in ("\t", "\r") else text
