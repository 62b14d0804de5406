"""CVAT's XML 1.1: tracks for a video, and images for stills. Its track ids start at 0."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, parse

import numpy as np

from masktrail.core import Box, Clip, Frame, Instance, Mask, MasktrailError, Size
from masktrail.formats.context import Context
from masktrail.formats.cvat_writing import write
from masktrail.formats.fields import four_numbers, label_of
from masktrail.formats.files import at, posix, sequence_name
from masktrail.formats.footage import first_inside, video_beside
from masktrail.formats.limits import frame_index, frame_size, whole
from masktrail.formats.line_tracks import Sighting, gathered
from masktrail.formats.polygons import filled
from masktrail.formats.shapes import corners, ellipse, pasted, spanning, turned, warn_of_skipped

__all__ = ["read", "write"]

_WITH_AREA = "box", "polygon", "mask", "ellipse"


def read(path: Path, context: Context) -> list[Clip]:
    try:
        with at(path):
            root = parse(path).getroot()
    except (ParseError, LookupError) as error:
        raise MasktrailError(f"{path}: {error}") from error
    if root.tag != "annotations":
        raise MasktrailError(f"{path} is not CVAT XML, whose top element is <annotations>")
    kinds = Counter(shape.tag for owner in root if owner.tag in ("track", "image") for shape in owner)
    warn_of_skipped(path, {kind: n for kind, n in kinds.items() if kind not in (*_WITH_AREA, "attribute")})
    categories = dict(
        enumerate((label_of(name.text) for name in root.iterfind("meta//labels/label/name")), 1)
    )
    if root.find("image") is not None and root.find("track") is None:
        return [replace(_still(path, image), categories=categories) for image in root.iterfind("image")]
    return [replace(_video(path, root), categories=categories)]


def _still(path: Path, image: Element) -> Clip:
    with at(path, f"image {image.get('id')}"):
        name, size = image.attrib["name"], frame_size(image.attrib["height"], image.attrib["width"])
        shapes = enumerate((shape for shape in image if shape.tag in _WITH_AREA), 1)
        frame = Frame(0, tuple(_instance(id_, shape, shape, size) for id_, shape in shapes), size, name=name)
    media = first_inside([path.parent / "images", path.parent], name)
    return Clip(posix(name).stem, [frame], path, media, still=True, split=image.get("subset"))


def _video(path: Path, root: Element) -> Clip:
    if len(root.findall("meta//tasks/task")) > 1:
        raise MasktrailError(f"{path} holds the videos of a whole project; export each task by itself")
    with at(path, "meta"):
        height, width = (root.findtext(f"meta//original_size/{side}") for side in ("height", "width"))
        size = frame_size(height, width) if height and width else None
        start = frame_index(root.findtext("meta//start_frame") or 0)
        step = re.search(r"step\s*=\s*([1-9]\d*)", root.findtext("meta//frame_filter") or "")
        stride, count = int(step[1]) if step else 1, frame_index(root.findtext("meta//size") or 0)
        length = frame_index(start + (count - 1) * stride) + 1 if count else None
    sightings = (each for track in root.iterfind("track") for each in _sightings(path, track, size, stride))
    clip = gathered(path, sightings, size, length)
    frames = [f for f in clip.frames if f.instances or (f.index >= start and (f.index - start) % stride == 0)]
    images = first_inside([path.parent], "images") if start == 0 and stride == 1 else None
    name = root.findtext("meta/task/name") or sequence_name(path)
    return replace(clip, name=name, frames=frames, media=video_beside(path) or images)


def _sightings(path: Path, track: Element, size: Size | None, stride: int) -> Iterator[Sighting]:
    keys: list[tuple[int, bool, Instance]] = []
    for shape in (shape for shape in track if shape.tag in _WITH_AREA):
        with at(path, f"track {track.get('id')}, frame {shape.get('frame')}"):
            item = _instance(whole(track.attrib["id"]) + 1, track, shape, size)
            keys.append((frame_index(shape.attrib["frame"]), shape.get("outside") != "1", item))
    keys.sort(key=lambda key: key[0])
    place = f"track {track.get('id')}, frame"
    yield from ((f"{place} {index}", index, item) for index, present, item in keys if present)
    # CVAT's own exports list every frame. Other programs may give only the keyframes of a box.
    for (start, present, first), (stop, _, last) in pairwise(keys):
        for index in range(start + stride, stop, stride) if present and not first.mask else ():
            box = np.add(first.box, np.subtract(last.box, first.box) * (index - start) / (stop - start))
            yield f"{place} {index}", index, replace(first, box=four_numbers(box))


def _instance(id_: int, owner: Element, shape: Element, size: Size | None) -> Instance:
    """`owner` is the track, or the shape itself in an image."""
    notes = {note.get("name"): (note.text or "").strip().lower() for note in shape.iterfind("attribute")}
    score, crowd = float(notes.get("score") or 1), notes.get("crowd") == "true"
    drawn = owner.get("source") == "auto"
    return Instance(id_, *_geometry(shape, size), label_of(owner.attrib["label"]), score, crowd, drawn)


def _geometry(shape: Element, size: Size | None) -> tuple[Box, Mask | None]:
    values, degrees = shape.attrib, float(shape.get("rotation", 0))
    if shape.tag == "box":
        box = four_numbers([values[key] for key in ("xtl", "ytl", "xbr", "ybr")])
        return spanning(turned(corners(box), degrees) if degrees else corners(box)), None
    if size is None:
        raise ValueError(f"a {shape.tag} needs the frame's size, and <original_size> is missing")
    if shape.tag == "polygon":
        return filled(
            [[float(value) for value in point.split(",")] for point in values["points"].split(";")], size
        )
    if shape.tag == "ellipse":
        numbers = [float(values[key]) for key in ("cx", "cy", "rx", "ry")]
        return filled(turned(ellipse(numbers[:2], numbers[2:]), degrees), size)
    # These runs go row by row through the shape's own box, so they are COCO's for the box turned over.
    height, width = frame_size(values["height"], values["width"])
    patch = Mask.from_rle((width, height), [whole(run) for run in values["rle"].split(",")]).to_array().T
    mask = pasted(patch, whole(values["left"]), whole(values["top"]), size)
    return mask.box, mask
