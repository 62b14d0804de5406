"""Single-object tracking, as in UAV123 and OTB: a line of `x,y,width,height` for each frame."""

from pathlib import Path

from masktrail.core import Clip, Frame, Instance
from masktrail.formats.context import Context
from masktrail.formats.fields import from_xywh
from masktrail.formats.files import at, sequence_name
from masktrail.formats.footage import first_inside, video_beside
from masktrail.formats.rows import number_rows


def read(path: Path, context: Context) -> list[Clip]:
    frames = []
    for index, (place, row) in enumerate(number_rows(path)):
        with at(path, place):
            box = from_xywh(row)
            # An absent object is NaN, or a box without area.
            frames.append(Frame(index, (Instance(1, box),) if row[2] > 0 and row[3] > 0 else ()))
    media = video_beside(path) or first_inside([path.parent], "img")
    return [Clip(sequence_name(path), frames, path, media, complete={})]
