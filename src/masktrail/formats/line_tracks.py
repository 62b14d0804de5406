"""Text formats with a line for each object in each frame: MOT, MOTS and VisDrone-MOT."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TextIO

from masktrail.core import Clip, Frame, Instance, MasktrailError, Replay, Size
from masktrail.formats.files import distinct, sequence_name

Sighting = tuple[str, int, Instance]
"""A place in the file, a frame index, and what is there."""


def gathered(path: Path, sightings: Iterable[Sighting], size: Size | None, length: int | None) -> Clip:
    """The clip of sightings that come in any order. A frame that no line names is empty."""
    by_frame: dict[int, dict[int, Instance]] = {}
    for place, index, item in sightings:
        if length is not None and index >= length:
            raise MasktrailError(f"{path}, {place}: the sequence has only {length} frames")
        if by_frame.setdefault(index, {}).setdefault(item.id, item) is not item:
            raise MasktrailError(f"{path}, {place}: this id is used twice in one frame")

    def frames() -> Iterator[Frame]:
        for index in range(length or max(by_frame, default=-1) + 1):
            yield Frame(index, tuple(by_frame.get(index, {}).values()), size)

    return Clip(sequence_name(path), Replay(frames), path, open_ended=length is None)


def with_files(clips: Sequence[Clip], path: Path) -> Iterator[tuple[Clip, TextIO]]:
    """Each clip with its open file: `path` itself or, if that is a folder, one named after the clip."""
    for clip, name in zip(clips, distinct(clip.name for clip in clips), strict=True):
        with (path / f"{name}.txt" if path.is_dir() else path).open(
            "w", encoding="ascii", newline="\n"
        ) as file:
            yield clip, file
