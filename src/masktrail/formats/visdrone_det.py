"""VisDrone-DET: a file for each image, of `left,top,width,height,score,category,truncation,occlusion`."""

from collections.abc import Sequence
from pathlib import Path

from masktrail.core import Clip, Frame, Instance
from masktrail.formats.context import Context
from masktrail.formats.fields import from_xywh
from masktrail.formats.files import at, label_files
from masktrail.formats.limits import whole
from masktrail.formats.numbering import class_name
from masktrail.formats.rows import table
from masktrail.video import image_files

_NAMES = "ignored region,pedestrian,people,bicycle,car,van,truck,tricycle,awning-tricycle,bus,motor,others"
CATEGORIES = dict(enumerate(_NAMES.split(",")))


def read(path: Path, context: Context) -> list[Clip]:
    folder = (path if path.is_dir() else path.parent).resolve()
    home = folder.with_name("images") if folder.with_name("images").is_dir() else folder
    images, clips = {image.stem: image for image in image_files(home)}, []
    for file in label_files(path, ".txt") if path.is_dir() else [path]:
        instances = []
        for id_, (place, row) in enumerate(table(file, [8]), 1):
            with at(file, place):
                instances.append(instance(id_, row))
        image = images.get(file.stem)
        frame = Frame(0, tuple(instances), name=image.name if image else None)
        clips.append(Clip(file.stem, [frame], file, image, still=True, categories=CATEGORIES))
    return clips


def instance(id_: int, row: Sequence[float]) -> Instance:
    """From the columns that DET and MOT share. The score is a flag, except in results (truncation -1)."""
    score, category, truncation = row[4], whole(row[5]), row[6]
    ignored = category == 0 or (score == 0 and truncation >= 0)
    return Instance(
        id_, from_xywh(row[:4]), None, class_name(CATEGORIES, category), 1 if ignored else score, ignored
    )
