"""MOTS: `frame id class height width counts`, where id = 1000 x class + instance and masks do not overlap."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from masktrail.core import Clip, Instance, Mask, MasktrailError
from masktrail.core.frame import DEFAULT_LABEL
from masktrail.formats import mot
from masktrail.formats.context import Context
from masktrail.formats.files import at, lines, sequence_name, warn
from masktrail.formats.footage import first_inside
from masktrail.formats.limits import frame_index, frame_size, whole
from masktrail.formats.line_tracks import Sighting, gathered, with_files
from masktrail.formats.losses import Losses
from masktrail.formats.numbering import object_ids
from masktrail.formats.overlaps import disjoint
from masktrail.video import image_files

_IGNORE = 10
_NAMES = {0: DEFAULT_LABEL, 1: "car", 2: "pedestrian", _IGNORE: "ignore"}
_NUMBERS = {DEFAULT_LABEL: 0, "car": 1, "pedestrian": 2, "person": 2}


def read(path: Path, context: Context) -> list[Clip]:
    root = path.resolve().parent.parent
    media = mot.footage(path) or first_inside([root / "training" / "image_02", root / "images"], path.stem)
    size, length = mot.sequence_info(path)
    rows = []
    for place, line in lines(path):
        with at(path, place):
            *numbers, counts = line.split()
            if len(numbers) != 5:
                raise ValueError(f"a line has 6 fields, not {len(numbers) + 1}")
            number, id_, class_, height, width = map(whole, numbers)
            size = size or frame_size(height, width)
            if size != (height, width):
                raise ValueError(
                    f"this mask is {width}x{height} pixels, but the video is {size[1]}x{size[0]}"
                )
            rows.append((place, number, id_, class_, Mask.from_rle(size, counts)))
    ids = object_ids(row[2] for row in rows)
    from_one = length is not None or _counts_from_one(sequence_name(path), media)
    first = int(from_one and all(row[1] for row in rows))

    def sightings() -> Iterator[Sighting]:
        for place, number, id_, class_, mask in rows:
            label = _NAMES.get(class_, f"class {class_}")
            with at(path, place):
                index = frame_index(number, first)
            yield place, index, Instance(ids(id_), mask.box, mask, label, crowd=class_ == _IGNORE)

    return [replace(gathered(path, sightings(), size, length), media=media)]


def _counts_from_one(name: str, media: Path | None) -> bool:
    """KITTI counts frames from 0 and MOTSChallenge from 1, as their images' names show."""
    images = image_files(media) if media and media.is_dir() else []
    return name.upper().startswith("MOTS20") or any(image.stem == "000001" for image in images[:1])


def write(clips: Sequence[Clip], path: Path, losses: Losses) -> None:
    objects = [
        {(item.id, item.label) for frame in clip.frames for item in frame.instances if not item.crowd}
        for clip in clips
    ]
    labels = sorted({label for own in objects for _, label in own})
    free = (number for number in count(3) if number != _IGNORE)
    others = {label: next(free) for label in labels if label.casefold() not in _NUMBERS}
    classes = {label: others.get(label) or _NUMBERS[label.casefold()] for label in labels}
    if others:
        listed = ", ".join(f"{number} {label}" for label, number in others.items())
        warn(f"mots names only cars and pedestrians, so other classes become numbers: {listed}")
    for own, (clip, file) in zip(objects, with_files(clips, path), strict=True):
        ids = _ids(clip, {(id_, classes[label]) for id_, label in own}, losses)
        first = int(_counts_from_one(clip.name, None))
        for frame in clip.frames:
            for item in disjoint(clip, frame, losses):
                assert item.mask is not None
                class_ = _IGNORE if item.crowd else classes[item.label]
                id_ = 1000 * _IGNORE if item.crowd else ids[item.id, class_]
                (height, width), counts = item.mask.size, item.mask.to_rle()["counts"]
                file.write(f"{frame.index + first} {id_} {class_} {height} {width} {counts}\n")


def _ids(clip: Clip, objects: set[tuple[int, int]], losses: Losses) -> dict[tuple[int, int], int]:
    """The MOTS id for each pair of object and class."""
    if len(dict(objects)) < len(objects):
        losses.note("a mots id holds the class, so objects that change class change id", clip)
    ids = {(id_, class_): 1000 * class_ + id_ % 1000 for id_, class_ in objects}
    if len(set(ids.values())) == len(ids) and all(id_ < 1000 or ids[id_, c] == id_ for id_, c in objects):
        return ids
    losses.note(
        "a mots id holds numbers up to 999, so the objects of each class are renumbered in order", clip
    )
    counters = {class_: count(1) for _, class_ in objects}
    for id_, class_ in sorted(objects):
        if (number := next(counters[class_])) > 999:
            raise MasktrailError(f"{clip.name} has more than 999 objects of a class, which mots cannot hold")
        ids[id_, class_] = 1000 * class_ + number
    return ids
