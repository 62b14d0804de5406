"""COCO annotations and results. Videos follow COCO-Video: `videos`, `video_id`, `frame_id` and `track_id`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from masktrail.core import Clip, Frame, Instance, MasktrailError, Size
from masktrail.formats.blanks import Outlined, blank_frames
from masktrail.formats.context import Context
from masktrail.formats.fields import (
    area,
    check_scored,
    checked,
    from_segmentation,
    from_xywh,
    score_of,
    to_xywh,
)
from masktrail.formats.files import Namer, at, distinct, load_json, natural, posix, save_json, sequence_name
from masktrail.formats.footage import first_inside, known_size
from masktrail.formats.limits import frame_index, frame_size, whole
from masktrail.formats.losses import Losses
from masktrail.formats.numbering import Categories, category_table, class_name, clip_numbers, object_ids
from masktrail.formats.saving import named_images

Entry = dict[str, Any]
Annotated = tuple[Frame, list[tuple[str, Entry]]]
"""A frame without its instances, and the place and content of each of its annotations."""


def read(path: Path, context: Context) -> list[Clip]:
    content = load_json(path)
    if isinstance(content, list):
        check_scored(path, content)
        return _read_results(path, content, context.like)
    with at(path):
        categories = category_table(content["categories"])
        video_names = {video["id"]: video.get("name") for video in content.get("videos", ())}
        entries = list(enumerate(content["images"], 1))
    images: dict[Any, Annotated] = {}
    videos: dict[Any, list[Annotated]] = {}
    for position, entry in entries:
        with at(path, f"image {position}"):
            if entry["id"] in images:
                raise ValueError(f"image id {entry['id']} is used twice")
            index = frame_index(entry.get("frame_id", entry.get("frame_index", 0)))
            size = frame_size(entry["height"], entry["width"])
            images[entry["id"]] = Frame(index, (), size, name=str(entry["file_name"])), []
            videos.setdefault(entry.get("video_id"), []).append(images[entry["id"]])
    _distribute(path, content.get("annotations", []), images)
    split = _split(path)
    homes = [path.parent / "images", path.parent, *_homes_beside(path.resolve().parent.parent, split)]
    blank = Clip("", (), path, split=split, categories=categories)
    tracked = any(_track(entry) is not None for _, own in videos.get(None, ()) for _, entry in own)
    if list(videos) == [None] and not tracked:
        return _stills(blank, images, homes)
    return [
        _video(replace(blank, name=str(video_names.get(key) or key or sequence_name(path))), frames, homes)
        for key, frames in videos.items()
    ]


def _read_results(path: Path, entries: list[Entry], like: Sequence[Clip]) -> list[Clip]:
    """Results name their images by id alone, so the annotations supply the rest."""
    if not like or not all(clip.still and clip.number is not None for clip in like):
        raise MasktrailError(
            f"{path} holds COCO results, which need the COCO annotations of their images (--like)"
        )
    images: dict[Any, Annotated] = {clip.number: (frame, []) for clip in like for frame in blank_frames(clip)}
    _distribute(path, entries, images)
    return [
        replace(clip, origin=path, frames=_replay(path, [images[clip.number]], clip.categories))
        for clip in like
    ]


def _distribute(path: Path, entries: list[Entry], images: Mapping[Any, Annotated]) -> None:
    with at(path):
        places = [f"annotation {position}" for position, _ in enumerate(entries, 1)]
    for place, entry in zip(places, entries, strict=True):
        with at(path, place):
            if entry["image_id"] not in images:
                raise ValueError(f"there is no image with the id {entry['image_id']}")
            _track(entry)
            images[entry["image_id"]][1].append((place, entry))


def _stills(blank: Clip, images: Mapping[Any, Annotated], homes: list[Path]) -> list[Clip]:
    stems_differ = len({posix(str(frame.name)).stem for frame, _ in images.values()}) == len(images)
    return [
        replace(
            blank,
            name=posix(str(frame.name)).stem if stems_differ else str(frame.name),
            frames=_replay(blank.origin, [(replace(frame, index=0), own)], blank.categories),
            media=first_inside(homes, str(frame.name)),
            still=True,
            number=id_ if isinstance(id_, int) else None,
        )
        for id_, (frame, own) in images.items()
    ]


def _video(blank: Clip, frames: list[Annotated], homes: list[Path]) -> Clip:
    frames.sort(key=lambda each: (each[0].index, natural(str(each[0].name))))
    if len({frame.index for frame, _ in frames}) < len(frames):
        frames = [(replace(frame, index=index), own) for index, (frame, own) in enumerate(frames)]
    image = first_inside(homes, str(frames[0][0].name))
    replay = _replay(blank.origin, frames, blank.categories)
    return replace(blank, frames=replay, media=image.parent if image else None)


def _replay(path: Path, frames: list[Annotated], categories: Mapping[int, str]) -> Outlined:
    return Outlined(partial(_frames, path, frames, categories), [frame for frame, _ in frames])


def _frames(path: Path, frames: list[Annotated], categories: Mapping[int, str]) -> Iterator[Frame]:
    ids = object_ids(_track(entry) for _, own in frames for _, entry in own)
    for frame, own in frames:
        instances = []
        for place, entry in own:
            with at(path, place):
                instances.append(_instance(entry, ids(_track(entry)), frame.size, categories))
        with at(path, f"image {frame.name}"):
            whole_frame = replace(frame, instances=checked(instances))
        yield whole_frame


def _instance(entry: Entry, id_: int, size: Size | None, categories: Mapping[int, str]) -> Instance:
    mask = from_segmentation(entry.get("segmentation"), size)
    box = mask.box if mask and not entry.get("bbox") else from_xywh(entry["bbox"])
    label = class_name(categories, whole(entry["category_id"]))
    marks = bool(whole(entry.get("iscrowd") or 0)), bool(entry.get("model_labelled"))
    return Instance(id_, box, mask, label, score_of(entry), *marks)


def _track(entry: Entry) -> int | None:
    """The object's id as TAO, MMTracking or CVAT names it."""
    attributes = entry["attributes"] if isinstance(entry.get("attributes"), dict) else {}
    id_ = entry.get("track_id", entry.get("instance_id", attributes.get("track_id")))
    return None if id_ is None else whole(id_)


def _split(path: Path) -> str | None:
    names = path.stem.rpartition("_")[2], path.resolve().parent.name
    return next((name for name in names if name.lower().startswith(("train", "val", "test"))), None)


def _homes_beside(root: Path, split: str | None) -> list[Path]:
    return [root / (split or "images"), root / "images" / (split or "default"), root / "images"]


def image_ids(clips: Sequence[Clip]) -> list[Iterator[int]]:
    """For each clip, the ids of its images in turn. The frames of videos are numbered through."""
    if all(clip.still for clip in clips):
        return [iter([number]) for number in clip_numbers(clips)]
    return [count(1)] * len(clips)


def annotation(item: Instance, clip: Clip, image_id: int, categories: Categories) -> Entry:
    """The keys that annotations and results share."""
    entry: Entry = {
        "image_id": image_id,
        "category_id": categories.number(item.label),
        "bbox": to_xywh(item.box),
    }
    entry |= {"segmentation": item.mask.to_rle()} if item.mask else {}
    entry |= {} if clip.still else {"track_id": item.id}
    entry |= {"score": float(item.score)} if item.score != 1 else {}
    return entry | ({"model_labelled": True} if item.model_labelled else {})


def write(clips: Sequence[Clip], path: Path, losses: Losses, *, with_images: bool = False) -> None:
    categories, namer = Categories(clips), Namer()
    folder = path.parent / "images" if with_images else None
    videos: list[Entry] = []
    images: list[Entry] = []
    annotations: list[Entry] = []
    stills = all(clip.still for clip in clips)
    for clip, name, ids in zip(clips, distinct(clip.name for clip in clips), image_ids(clips), strict=True):
        if not stills:
            videos.append({"id": len(videos) + 1, "name": clip.name})
        name_of = namer if stills or len(clips) == 1 else Namer(f"{name}/")
        for frame, file_name in named_images(clip, folder, name_of, losses):
            (height, width), id_ = known_size(clip, frame), next(ids)
            file_name = frame.name if stills and frame.name and not folder else file_name
            image = {"id": id_, "file_name": file_name, "width": width, "height": height}
            images.append(image if stills else image | {"video_id": len(videos), "frame_id": frame.index})
            for item in frame.instances:
                own = {
                    "id": len(annotations) + 1,
                    "segmentation": [],
                    "area": area(item),
                    "iscrowd": int(item.crowd),
                }
                annotations.append(own | annotation(item, clip, id_, categories))
    content = {"info": {}, "licenses": [], "categories": categories.entries()} | (
        {} if stills else {"videos": videos}
    )
    save_json(content | {"images": images, "annotations": annotations}, path)
