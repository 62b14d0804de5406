"""YOLO: a text file for each image, whose lines are a class and a box or polygon in fractions of its size."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import yaml

from masktrail.core import Clip, Frame, Instance, MasktrailError, Replay, Size
from masktrail.formats.context import Context
from masktrail.formats.fields import from_xywh
from masktrail.formats.files import Namer, at, distinct, warn
from masktrail.formats.footage import image_size, known_size
from masktrail.formats.limits import whole
from masktrail.formats.losses import Losses
from masktrail.formats.numbering import Categories, class_name
from masktrail.formats.polygons import CUTS, filled, joined, outlines
from masktrail.formats.rows import number_rows
from masktrail.formats.saving import named_images
from masktrail.formats.shapes import corners
from masktrail.formats.yolo_layout import Dataset, Sample, find_dataset


def read(path: Path, context: Context) -> list[Clip]:
    dataset = find_dataset(path, context)
    if dataset.keypoints:
        warn(f"{path}: the boxes are read, and their keypoints left out")
    return [
        Clip(
            sample.labels.stem,
            Replay(partial(_frames, sample, dataset)),
            sample.labels,
            sample.image,
            still=True,
            split=sample.split,
            categories=dataset.names,
        )
        for sample in dataset.samples
    ]


def _frames(sample: Sample, dataset: Dataset) -> Iterator[Frame]:
    size = image_size(sample.image) if sample.image else sample.size or dataset.size
    if size is None:
        raise MasktrailError(f"{sample.labels} has no image to give its size: name the images with --video")
    instances = []
    for id_, (place, row) in enumerate(number_rows(sample.labels) if sample.labels.exists() else (), 1):
        with at(sample.labels, place):
            own = row[:5] if dataset.keypoints else row
            instances.append(_instance(id_, own, size, dataset.names, dataset.model_labelled))
    yield Frame(0, tuple(instances), size, name=sample.image.name if sample.image else None)


def _instance(id_: int, row: list[float], size: Size, names: Mapping[int, str], drawn: bool) -> Instance:
    if len(row) < 5:
        raise ValueError(f"a line has a class and 4 or more numbers, not {len(row) - 1}")
    # Predictions end in a confidence, which makes the count even.
    values, score = (row[1:], 1.0) if len(row) % 2 else (row[1:-1], row[-1])
    if not all(-0.5 <= value <= 1.5 for value in (*values, score)):
        raise ValueError("the numbers after the class are fractions from 0 to 1, not pixels")
    if len(values) == 4:
        x, y, width, height = (value * side for value, side in zip(values, size[::-1] * 2, strict=True))
        box, mask = from_xywh((x - width / 2, y - height / 2, width, height)), None
    else:
        box, mask = filled(np.reshape(values, (-1, 2)) * size[::-1], size)
    return Instance(id_, box, mask, class_name(names, whole(row[0])), score, model_labelled=drawn)


def write(clips: Sequence[Clip], path: Path, losses: Losses) -> None:
    categories = Categories(clips)
    places = {number: place for place, number in enumerate(categories.names)}
    namers: dict[str, Namer] = {}
    drawn, unseen_sizes = set(), set()
    for clip, clip_name in zip(clips, distinct(clip.name for clip in clips), strict=True):
        split = next(
            (name for name in ("val", "test") if (clip.split or "").lower().startswith(name)), "train"
        )
        shared = namers.setdefault(split, Namer())
        name_of = shared if clip.still or len(clips) == 1 else Namer(f"{clip_name}_")
        for kind in "images", "labels":
            (path / kind / split).mkdir(parents=True, exist_ok=True)
        for frame, name in named_images(clip, path / "images" / split, name_of, losses):
            rows = []
            unseen_sizes |= set() if clip.media else {known_size(clip, frame)}
            for item, values in _shapes(clip, frame, losses):
                place = places.setdefault(categories.number(item.label), len(places))
                rows.append(f"{place} {' '.join(f'{value:.7f}' for value in values)}\n")
                drawn.add(item.model_labelled)
            (path / "labels" / split / name).with_suffix(".txt").write_text(
                "".join(rows), "ascii", newline="\n"
            )
    # Trainers want both parts, so one that is missing points at another.
    if not {"train", "val"} <= namers.keys():
        losses.note("there is one split, so data.yaml trains and validates on the same images", clips[0])
    folders = {
        split: f"images/{split if split in namers else next(iter(namers))}" for split in ("train", "val")
    }
    settings = folders | {split: f"images/{split}" for split in namers}
    names = {
        "nc": len(places),
        "names": {place: categories.names[number] for number, place in places.items()},
    }
    own: dict[str, object] = {"model_labelled": True} if True in drawn else {}
    own |= {"image_size": list(unseen_sizes.pop())} if len(unseen_sizes) == 1 else {}
    (path / "data.yaml").write_text(yaml.safe_dump(settings | names | own, sort_keys=False), "ascii")


def _shapes(clip: Clip, frame: Frame, losses: Losses) -> Iterator[tuple[Instance, list[float]]]:
    """Each instance with the numbers of its line. One file cannot mix boxes and polygons."""
    height, width = known_size(clip, frame)
    as_polygons = any(item.mask and item.mask.area for item in frame.instances)
    for item in frame.instances:
        given = np.reshape(item.box, (2, 2))
        inside = given.clip(0, (width, height))
        if np.abs(inside - given).max() > 0.01:
            losses.note(
                "yolo boxes lie within the image, so those that stick out are cut at its edge", clip, frame
            )
        if item.mask and item.mask.area:
            parts, holes = outlines(item.mask)
            if holes or len(parts) > 1:
                losses.note(CUTS, clip, frame)
            points = joined(parts)
        elif as_polygons:
            losses.note("a yolo file cannot mix boxes and polygons, so boxes become rectangles", clip, frame)
            points = corners(item.box).clip(0, (width, height))
        else:
            points = np.array([inside.mean(axis=0), inside[1] - inside[0]])
        yield item, (points / (width, height)).ravel().tolist()
