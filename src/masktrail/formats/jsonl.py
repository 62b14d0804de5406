"""masktrail's own text format: one line of JSON for every frame."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from masktrail.core import Clip, Frame, Instance, Replay, Size
from masktrail.formats.context import Context
from masktrail.formats.fields import (
    checked,
    flags,
    four_numbers,
    from_segmentation,
    label_of,
    score_of,
    short,
)
from masktrail.formats.files import at, lines, sequence_name
from masktrail.formats.footage import video_beside
from masktrail.formats.limits import frame_index, frame_size, whole
from masktrail.formats.losses import Losses


def read(path: Path, context: Context) -> list[Clip]:
    """One video is streamed. A file whose lines name their `video` holds several, and is read whole."""
    first = [record for _, record in islice(_records(path), 1)]
    if first and "video" not in first[0]:
        frames = Replay(lambda: _frames(path, partial(_records, path)))
        return [Clip(sequence_name(path), frames, path, video_beside(path))]
    videos: dict[str, list[tuple[str, Any]]] = {}
    for place, record in _records(path):
        with at(path, place):
            videos.setdefault(str(record["video"]), []).append((place, record))
    return [
        Clip(name, list(_frames(path, records.copy)), path, still=bool(records[0][1].get("still")))
        for name, records in videos.items()
    ]


def _records(path: Path) -> Iterator[tuple[str, Any]]:
    for place, line in lines(path):
        with at(path, place):
            try:
                record = json.loads(line)
            except json.JSONDecodeError as error:
                raise ValueError(f"not JSON at column {error.colno}: {error.msg}") from error
            if not isinstance(record, dict):
                raise ValueError("a line is one JSON object")
        yield place, record


def _frames(path: Path, records: Callable[[], Iterable[tuple[str, Any]]]) -> Iterator[Frame]:
    def parsed() -> Iterator[Frame]:
        last = -1
        for place, record in records():
            with at(path, place):
                frame = _frame(record)
                if frame.index <= last:
                    raise ValueError(f"frame {frame.index} comes after frame {last}")
            last = frame.index
            yield frame

    # A frame without masks has the size of the one before; the first ones, of the first that has a size.
    size = next((frame.size for frame in parsed() if frame.size), None)
    for frame in parsed():
        size = frame.size or size
        yield replace(frame, size=size)


def _frame(record: dict[str, Any]) -> Frame:
    size = frame_size(*record["size"]) if record.get("size") else None
    instances = []
    for entry in record["instances"]:
        mask = from_segmentation(entry.get("mask"), size)
        size = mask.size if mask else size
        box = mask.box if mask and "box" not in entry else four_numbers(entry["box"])
        label, score = label_of(entry.get("label")), score_of(entry)
        marks = bool(entry.get("crowd")), bool(entry.get("model_labelled"))
        instances.append(Instance(whole(entry["id"]), box, mask, label, score, *marks))
    time, name = record.get("time"), record.get("name")
    time = None if time is None else float(time)
    return Frame(frame_index(record["frame"]), checked(instances), size, time, str(name) if name else None)


def write(clips: Sequence[Clip], path: Path, losses: Losses) -> None:
    with path.open("w", encoding="ascii", newline="\n") as file:
        for clip in clips:
            header: dict[str, Any] = {"video": clip.name} if len(clips) > 1 or clip.still else {}
            header |= {"still": True} if clip.still else {}
            implied: Size | None = None
            for frame in clip.frames:
                instances = [_entry(item) for item in frame.instances]
                record = header | {"frame": frame.index, "time": frame.time, "instances": instances}
                if frame.name:
                    record["name"] = frame.name
                if frame.size != implied and not any(item.mask for item in frame.instances):
                    record["size"] = frame.size
                implied = frame.size
                file.write(json.dumps(record) + "\n")


def _entry(item: Instance) -> dict[str, Any]:
    entry = {
        "id": item.id,
        "label": item.label,
        "score": float(item.score),
        "box": [short(value) for value in item.box],
        "mask": item.mask.to_rle() if item.mask else None,
    }
    return entry | flags(item)
