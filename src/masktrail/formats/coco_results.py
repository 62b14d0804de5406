"""COCO results: a list of scored detections. The `coco` module reads them."""

from collections.abc import Sequence
from pathlib import Path

from masktrail.core import Clip
from masktrail.formats.coco import annotation, image_ids
from masktrail.formats.files import save_json
from masktrail.formats.losses import Losses
from masktrail.formats.numbering import Categories


def write(clips: Sequence[Clip], path: Path, losses: Losses) -> None:
    categories, entries = Categories(clips), []
    for clip, ids in zip(clips, image_ids(clips), strict=True):
        if clip.number is None:
            losses.note("results name images and classes by ids, which are made up without --like", clip)
        for frame, id_ in zip(clip.frames, ids, strict=False):
            entries += [{"score": 1.0} | annotation(item, clip, id_, categories) for item in frame.instances]
    save_json(entries, path)
