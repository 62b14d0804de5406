"""LabelMe and X-AnyLabeling: a JSON file beside each image. Shapes that share a `group_id` are one object."""

import base64
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from masktrail.core import Box, Clip, Frame, Instance, Mask, Size
from masktrail.formats.context import Context
from masktrail.formats.fields import flags, label_of, score_of
from masktrail.formats.files import (
    Namer,
    at,
    distinct,
    label_files,
    load_json,
    posix,
    save_json,
    sequence_name,
)
from masktrail.formats.footage import first_inside, known_size, placed
from masktrail.formats.limits import frame_index, frame_size, whole
from masktrail.formats.losses import Losses
from masktrail.formats.numbering import object_ids
from masktrail.formats.polygons import CUTS, filled, outlines
from masktrail.formats.saving import named_images
from masktrail.formats.shapes import ellipse, pasted, spanning, warn_of_skipped
from masktrail.video.images import is_still_image

Sighting = tuple[int | None, Instance]
"""A `group_id`, and the object that its shapes make, whose own id is not yet chosen."""


def read(path: Path, context: Context) -> list[Clip]:
    """Files with group ids and one size are a video. Others are stills."""
    pages: dict[Path, tuple[Frame, list[Sighting]]] = {}
    numbers: dict[Path, int] = {}
    spellings: dict[str, str] = {}
    skipped, still = Counter[str](), False
    for file in label_files(path, ".json") if path.is_dir() else [path]:
        content = load_json(file)
        with at(file):
            size = frame_size(content["imageHeight"], content["imageWidth"])
            frame = Frame(0, (), size, name=posix(content.get("imagePath") or file.name).name)
            pages[file] = frame, _sightings(file, content["shapes"], size, skipped, spellings)
            still = still or bool(content.get("still"))
            numbers |= {file: frame_index(content["frame"])} if "frame" in content else {}
    warn_of_skipped(path, skipped)
    folder = path if path.is_dir() else path.parent
    images = {
        file: first_inside([folder, folder / ".." / "images"], str(pages[file][0].name)) for file in pages
    }
    grouped = any(group is not None for _, own in pages.values() for group, _ in own)
    filmed = context.media and context.media.is_file() and not is_still_image(context.media)
    if still or not (grouped or numbers or filmed) or len({frame.size for frame, _ in pages.values()}) > 1:
        return [
            Clip(file.stem, _frames([page]), file, images[file], still=True) for file, page in pages.items()
        ]
    image = next(iter(images.values()))
    media = image.parent if image else None
    if len(set(numbers.values())) < len(pages):
        numbers = {file: index for index, _, file in placed(list(pages), context.media or media)}
    ordered = [
        (replace(pages[file][0], index=numbers[file]), pages[file][1])
        for file in sorted(pages, key=numbers.__getitem__)
    ]
    return [Clip(sequence_name(path), _frames(ordered), path, media)]


def _frames(pages: list[tuple[Frame, list[Sighting]]]) -> list[Frame]:
    ids = object_ids(group for _, own in pages for group, _ in own)
    # An id that two classes use within one frame names an object of each class.
    shared = {group for _, own in pages for group, uses in Counter(g for g, _ in own).items() if uses > 1}
    by_class: dict[tuple[int, str], int] = {}

    def numbered(group: int | None, item: Instance) -> Instance:
        if group is None or group not in shared:
            return replace(item, id=ids(group))
        if (group, item.label) not in by_class:
            by_class[group, item.label] = ids(None if ids(group) in by_class.values() else group)
        return replace(item, id=by_class[group, item.label])

    return [replace(frame, instances=tuple(numbered(*each) for each in own)) for frame, own in pages]


def _sightings(
    file: Path, shapes: list[Any], size: Size, skipped: Counter[str], spellings: dict[str, str]
) -> list[Sighting]:
    """Labels are typed anew for each shape, so those that differ only in case take the first spelling."""
    groups: dict[tuple[int | None, str, int], list[Instance]] = {}
    for position, shape in enumerate(shapes, 1):
        with at(file, f"shape {position}"):
            kind = str(shape.get("shape_type") or "polygon").strip().lower()
            if kind in ("point", "points", "line", "linestrip", "cuboid"):
                skipped[kind] += 1
                continue
            group = None if shape.get("group_id") in (None, "", -1) else whole(shape["group_id"])
            label = label_of(shape["label"])
            label = spellings.setdefault(label.casefold(), label)
            marks = (bool((shape.get("flags") or {}).get(key)) for key in ("crowd", "model_labelled"))
            item = Instance(1, *_geometry(kind, shape, size), label, score_of(shape), *marks)
            groups.setdefault((group, item.label, position if group is None else 0), []).append(item)
    return [(group, _united(parts)) for (group, _, _), parts in groups.items()]


def _geometry(kind: str, shape: dict[str, Any], size: Size) -> tuple[Box, Mask | None]:
    points = np.array(shape["points"], float)
    if kind in ("polygon", "rotation", "quadrilateral", "oriented_rectangle"):
        return filled(points, size)
    if kind == "circle":
        return filled(ellipse(points[0], np.linalg.norm(points[1] - points[0])), size)
    box = spanning(points)
    if kind == "rectangle":
        return box, None
    if kind != "mask":
        raise ValueError(f"{kind!r} is not a known shape_type")
    try:
        pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(shape["mask"]))).convert("L"))
    except (OSError, Image.DecompressionBombError) as error:
        raise ValueError("its mask is not a readable image") from error
    mask = pasted(pixels, int(box[0]), int(box[1]), size)
    return mask.box, mask


def _united(parts: list[Instance]) -> Instance:
    """The masks of a group joined. Its box spans the rectangles if there are any, else the masks."""
    masks = [part.mask for part in parts if part.mask]
    boxes = [part.box for part in parts if not part.mask] or [part.box for part in parts]
    return replace(
        parts[0], box=spanning(np.reshape(boxes, (-1, 2))), mask=reduce(or_, masks) if masks else None
    )


def write(clips: Sequence[Clip], path: Path, losses: Losses) -> None:
    namer = Namer()
    for clip, name in zip(clips, distinct(clip.name for clip in clips), strict=True):
        alone = clip.still or len(clips) == 1
        folder = path if alone else path / name
        folder.mkdir(exist_ok=True)
        for frame, image in named_images(clip, folder, namer if alone else Namer(), losses):
            height, width = known_size(clip, frame)
            shapes = [shape for item in frame.instances for shape in _shapes(item, clip, frame, losses)]
            content: dict[str, Any] = {
                "version": "5.0.1",
                "flags": {},
                "shapes": shapes,
                "imagePath": image,
                "imageData": None,
            }
            own = {"still": True} if clip.still else {"frame": frame.index}
            save_json(
                content | {"imageHeight": height, "imageWidth": width} | own,
                (folder / image).with_suffix(".json"),
            )


def _shapes(item: Instance, clip: Clip, frame: Frame, losses: Losses) -> Iterator[dict[str, Any]]:
    common = {"label": item.label, "group_id": item.id, "description": "", "flags": flags(item)}
    common |= {"score": float(item.score)} if item.score != 1 else {}
    if item.mask and item.mask.area:
        parts, holes = outlines(item.mask)
        if holes:
            losses.note(CUTS, clip, frame)
        yield from (common | {"shape_type": "polygon", "points": part.round(2).tolist()} for part in parts)
    else:
        yield common | {"shape_type": "rectangle", "points": np.reshape(item.box, (2, 2)).tolist()}
