"""VisDrone-MOT: `frame,id`, counted from 1, before the columns of VisDrone-DET."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from masktrail.core import Clip
from masktrail.formats.context import Context
from masktrail.formats.files import at
from masktrail.formats.footage import first_inside, video_beside
from masktrail.formats.limits import frame_index, whole
from masktrail.formats.line_tracks import Sighting, gathered
from masktrail.formats.numbering import object_ids
from masktrail.formats.rows import table
from masktrail.formats.visdrone_det import CATEGORIES, instance
from masktrail.video import image_files


def read(path: Path, context: Context) -> list[Clip]:
    rows = table(path, [10])
    ids = object_ids(int(row[1]) for _, row in rows if row[7])
    images = first_inside([path.resolve().parent.with_name("sequences")], path.stem)

    def sightings() -> Iterator[Sighting]:
        for place, row in rows:
            with at(path, place):
                # Ignored regions may share an id, which means nothing.
                id_ = ids(whole(row[1]) if row[7] else None)
                sighting = place, frame_index(row[0], 1), instance(id_, row[2:])
            yield sighting

    clip = gathered(path, sightings(), None, len(image_files(images)) or None if images else None)
    return [replace(clip, media=images or video_beside(path), categories=CATEGORIES)]
