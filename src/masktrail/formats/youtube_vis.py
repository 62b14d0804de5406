"""YouTube-VIS annotations and results: each track has one list of masks, as long as its video."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from masktrail.core import Clip, Frame, Instance, MasktrailError
from masktrail.formats.blanks import Outlined, blank_frames
from masktrail.formats.context import Context
from masktrail.formats.fields import (
    area,
    check_scored,
    checked,
    from_segmentation,
    from_xywh,
    label_of,
    score_of,
    to_xywh,
)
from masktrail.formats.files import Namer, at, distinct, load_json, posix, save_json
from masktrail.formats.footage import first_inside, known_size
from masktrail.formats.limits import frame_index, frame_size, whole
from masktrail.formats.losses import Losses
from masktrail.formats.numbering import Categories, category_table, class_name, clip_numbers, object_ids
from masktrail.formats.saving import named_images

Entry = dict[str, Any]


@dataclass
class _Video:
    """`blanks` is the frames without instances. A track is its place in the file, and its content."""

    clip: Clip
    blanks: Sequence[Frame]
    tracks: list[tuple[str, Entry]] = field(default_factory=list)


def read(path: Path, context: Context) -> list[Clip]:
    content = load_json(path)
    with at(path):
        results = isinstance(content, list)
        entries = list(enumerate(content if results else content.get("annotations") or (), 1))
        videos = _videos_like(path, context.like) if results else _videos(path, content)
    check_scored(path, content if results else ())
    by_name = {video.clip.name: video for video in videos.values()}
    for position, entry in entries:
        with at(path, place := f"{'result' if results else 'annotation'} {position}"):
            number, lengths = whole(entry["video_id"]), [len(each) for each in _lists(entry) if each]
            if results and not context.like and number not in videos:
                clip = Clip(str(entry.get("video_name", number)), (), path, number=number)
                videos[number] = _Video(clip, [Frame(index) for index in range(max(lengths, default=0))])
            name = entry.get("video_name") if context.like else None
            if name and len(videos) == 1:
                [name] = by_name
            video = by_name.get(name) if name else videos.get(number)
            if video is None:
                raise ValueError(f"there is no video {name or f'with the id {number}'}")
            if wrong := [length for length in lengths or [0] if length != len(video.blanks)]:
                raise ValueError(
                    f"it has {wrong[0]} frames, but video {video.clip.name} has {len(video.blanks)}"
                )
            video.tracks.append((place, entry))
    return [
        replace(video.clip, frames=Outlined(partial(_frames, video), video.blanks))
        for video in videos.values()
    ]


def _videos(path: Path, content: Entry) -> dict[int, _Video]:
    categories, videos = category_table(content["categories"]), {}
    root, split = path.parent, path.stem.rpartition("_")[2]
    homes = [root / "JPEGImages", root / split / "JPEGImages", root / ".." / split / "JPEGImages"]
    for position, entry in enumerate(content["videos"], 1):
        with at(path, f"video {position}"):
            number, size = whole(entry["id"]), frame_size(entry["height"], entry["width"])
            if number in videos:
                raise ValueError(f"video id {number} is used twice")
            files = [posix(name) for name in entry.get("file_names") or ()]
            names = [file.name for file in files] or [""] * frame_index(entry["length"])
            if whole(entry.get("length", len(names))) != len(names):
                raise ValueError(f"its length is {entry['length']}, but it has {len(names)} file names")
            indices = [frame_index(index) for index in entry.get("frame_indices", range(len(names)))]
            blanks = [Frame(i, (), size, name=name or None) for i, name in zip(indices, names, strict=True)]
            folder = files[0].parent if files else posix("")
            name = str(entry.get("name") or folder.name or number)
            clip = Clip(
                name, (), path, first_inside(homes, str(folder)), number=number, categories=categories
            )
            videos[number] = _Video(clip, blanks)
    return videos


def _videos_like(path: Path, like: Sequence[Clip]) -> dict[int, _Video]:
    """Videos without ids of their own get keys that no result has, and are found by name alone."""
    numbered = len({clip.number for clip in like} - {None}) == len(like)
    return {
        (clip.number or 0) if numbered else -position: _Video(replace(clip, origin=path), blank_frames(clip))
        for position, clip in enumerate(like, 1)
    }


def _lists(entry: Entry) -> list[list[Any] | None]:
    return [entry.get(key) for key in ("segmentations", "bboxes", "scores")]


def _frames(video: _Video) -> Iterator[Frame]:
    path, present = video.clip.origin, [list[Any]() for _ in video.blanks]
    with at(path, f"video {video.clip.name}"):
        own = [whole(entry["track_id"]) if "track_id" in entry else None for _, entry in video.tracks]
    ids = object_ids(own)
    for (place, entry), id_ in zip(video.tracks, map(ids, own), strict=True):
        with at(path, place):
            template = _template(entry, id_, video.clip.categories)
        columns = (each or [None] * len(present) for each in _lists(entry))
        for sightings, (segmentation, box, score) in zip(present, zip(*columns, strict=True), strict=True):
            if segmentation or box:
                sightings.append((place, template, segmentation, box, score))
    for position, (blank, sightings) in enumerate(zip(video.blanks, present, strict=True)):
        instances, size = [], blank.size
        for place, template, segmentation, box, score in sightings:
            with at(path, f"{place}, frame {position}"):
                mask = from_segmentation(segmentation, size)
                size = mask.size if mask else size
                box = mask.box if mask and not box else from_xywh(box)
                instances.append(
                    replace(
                        template, box=box, mask=mask, score=template.score if score is None else float(score)
                    )
                )
        with at(path, f"video {video.clip.name}, frame {position}"):
            frame = replace(blank, instances=checked(instances), size=size)
        yield frame


def _template(entry: Entry, id_: int, categories: Mapping[int, str]) -> Instance:
    """What a track's instances share."""
    label = label_of(entry.get("category_name") or class_name(categories, whole(entry["category_id"])))
    marks = bool(whole(entry.get("iscrowd") or 0)), bool(entry.get("model_labelled"))
    return Instance(id_, (0, 0, 0, 0), None, label, score_of(entry), *marks)


def tracks(clip: Clip, frames: Iterable[Frame], categories: Categories, losses: Losses) -> Iterator[Entry]:
    """An entry for each object, with the keys that annotations and results share and its per-frame lists."""
    objects: dict[int, dict[int, Instance]] = {}
    length = 0
    for length, frame in enumerate(frames, 1):
        for item in frame.instances:
            objects.setdefault(item.id, {})[length - 1] = item
    for id_, seen in sorted(objects.items()):
        labels, scores = Counter(item.label for item in seen.values()), [item.score for item in seen.values()]
        if len(labels) > 1:
            losses.note("a track has one class, so objects that change class keep their commonest", clip)
        slots = [seen.get(position) for position in range(length)]
        entry = {
            "track_id": id_,
            "category_id": categories.number(labels.most_common(1)[0][0]),
            "score": float(scores[0]),
            "iscrowd": int(any(item.crowd for item in seen.values())),
            "segmentations": [item and item.mask and item.mask.to_rle() for item in slots],
            "bboxes": [item and to_xywh(item.box) for item in slots],
            "areas": [item and area(item) for item in slots],
        }
        if len(set(scores)) > 1:
            entry |= {
                "score": sum(scores) / len(scores),
                "scores": [item and float(item.score) for item in slots],
            }
        yield entry | ({"model_labelled": True} if any(item.model_labelled for item in seen.values()) else {})


def write(clips: Sequence[Clip], path: Path, losses: Losses, *, with_images: bool = False) -> None:
    categories, videos = Categories(clips), []
    annotations: list[Entry] = []
    folder = path.parent / "JPEGImages" if with_images else None
    for clip, number, name in zip(clips, clip_numbers(clips), distinct(c.name for c in clips), strict=True):
        named = list(named_images(clip, folder, Namer(f"{name}/"), losses))
        frames = [frame for frame, _ in named]
        sizes = {known_size(clip, frame) for frame in frames}
        if len(sizes) != 1:
            raise MasktrailError(f"a video has frames of one size, and {clip.name} has {len(sizes)} sizes")
        [(height, width)] = sizes
        shape = {"width": width, "height": height, "length": len(frames)}
        video = {"id": number, "name": clip.name, **shape, "file_names": [file for _, file in named]}
        if frames[-1].index >= len(frames):
            video["frame_indices"] = [frame.index for frame in frames]
        videos.append(video)
        for entry in tracks(clip, frames, categories, losses):
            annotations.append({"id": len(annotations) + 1, "video_id": number, **shape, **entry})
    content = {"info": {}, "licenses": [], "categories": categories.entries()}
    save_json(content | {"videos": videos, "annotations": annotations}, path)
