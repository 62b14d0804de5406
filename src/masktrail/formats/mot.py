"""MOTChallenge: `frame,id,left,top,width,height,confidence,...`, with frames and pixels counted from 1."""

import configparser
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from masktrail.core import Clip, Instance, Size
from masktrail.core.frame import DEFAULT_LABEL
from masktrail.formats.context import Context
from masktrail.formats.fields import from_xywh, short, to_xywh
from masktrail.formats.files import at, lines
from masktrail.formats.footage import first_inside, video_beside
from masktrail.formats.limits import frame_index, frame_size, whole
from masktrail.formats.line_tracks import Sighting, gathered, with_files
from masktrail.formats.losses import Losses
from masktrail.formats.numbering import object_ids
from masktrail.formats.rows import table

_MOT17_CLASSES = (
    "pedestrian,person on vehicle,car,bicycle,motorbike,non-motorised vehicle,static person,distractor,"
    "occluder,occluder on the ground,full occluder,reflection,crowd"
)


def read(path: Path, context: Context) -> list[Clip]:
    rows = table(path, range(6, 13))
    # Only ground truth has nine columns: a flag in place of the confidence, the class, and the visibility.
    truth = bool(rows) and len(rows[0][1]) == 9
    classes = _classes(path, {row[7] for _, row in rows}) if truth else {}
    flagged = {row[6] for _, row in rows if len(row) > 6} <= {0, 1} and (truth or not context.like)
    ids = object_ids(int(row[1]) for _, row in rows)

    def sightings() -> Iterator[Sighting]:
        for place, (frame, id_, left, top, width, height, *rest) in rows:
            with at(path, place):
                confidence = rest[0] if rest and rest[0] != -1 else 1.0
                label = classes.get(rest[1], DEFAULT_LABEL) if classes else DEFAULT_LABEL
                box = from_xywh((left - 1, top - 1, width, height))
                score, ignored = (1.0, not confidence) if flagged else (confidence, False)
                sighting = (
                    place,
                    frame_index(frame, 1),
                    Instance(ids(whole(id_)), box, None, label, score, ignored),
                )
            yield sighting

    return [replace(gathered(path, sightings(), *sequence_info(path)), media=footage(path))]


def footage(path: Path) -> Path | None:
    home = _sequence_folder(path)
    return (first_inside([home], "img1") if home else None) or video_beside(path)


def sequence_info(path: Path) -> tuple[Size | None, int | None]:
    """The frame size and the length that a `seqinfo.ini` gives."""
    home = _sequence_folder(path)
    if home is None or not (home / "seqinfo.ini").is_file():
        return None, None
    parser = configparser.ConfigParser(interpolation=None)
    with at(home / "seqinfo.ini"):
        try:
            parser.read_file(line for _, line in lines(home / "seqinfo.ini"))
        except configparser.Error as error:
            raise ValueError(error) from error
        info = parser["Sequence"]
        size = frame_size(info["imHeight"], info["imWidth"]) if "imWidth" in info else None
        return size, frame_index(info["seqLength"]) if "seqLength" in info else None


def _sequence_folder(path: Path) -> Path | None:
    parent = path.resolve().parent
    if parent.name in ("gt", "det") and path.stem == parent.name:
        return parent.parent
    return parent if path.stem in ("gt", "det") else None


def _classes(path: Path, used: set[float]) -> dict[float, str]:
    """CVAT lists the names beside the file. A file that uses only class 1 may be about anything."""
    listed = path.with_name("labels.txt")
    if listed.is_file():
        return dict(enumerate((line for _, line in lines(listed)), 1))
    names = dict(enumerate(_MOT17_CLASSES.split(","), 1))
    return {} if used <= {1, -1} else {number: names.get(int(number), f"class {number:g}") for number in used}


def write(clips: Sequence[Clip], path: Path, losses: Losses) -> None:
    for clip, file in with_files(clips, path):
        scored = crowds = False
        for frame in clip.frames:
            for item in frame.instances:
                x, y, width, height = to_xywh(item.box)
                scored, crowds = scored or item.score != 1, crowds or item.crowd
                # A confidence of exactly 0 is the mark of a region to ignore.
                confidence = 0 if item.crowd else short(item.score) or 1e-6
                box = f"{short(x + 1)},{short(y + 1)},{width},{height}"
                file.write(f"{frame.index + 1},{item.id},{box},{confidence},-1,-1,-1\n")
        if scored and crowds:
            losses.note("mot cannot hold both scores and crowds, so crowds become boxes of score 0", clip)
