"""A run folder, which `masktrail.store` reads and writes."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from masktrail.core import Clip
from masktrail.formats.context import Context
from masktrail.formats.files import distinct
from masktrail.formats.footage import known_size
from masktrail.formats.losses import Losses
from masktrail.formats.stills import as_sequence, as_stills
from masktrail.store import RUN_FILE, Run

# Each commit waits for the disk, and the file appears only when it is whole.
_FRAMES_A_COMMIT = 512


def read(path: Path, context: Context) -> list[Clip]:
    with Run.open(path) as run:
        return parts(run.clip(), path)


def parts(clip: Clip, path: Path) -> list[Clip]:
    """The clip of the run at `path`, or one for each image if the run is over stills."""
    with Run.open(path) as run:
        return as_stills(clip) if run.settings.get("stills") else [clip]


def write(clips: Sequence[Clip], path: Path, losses: Losses) -> None:
    stills = all(clip.still for clip in clips)
    clips = [as_sequence(clips)] if stills else clips
    for clip, name in zip(clips, distinct(clip.name for clip in clips), strict=True):
        folder = path if len(clips) == 1 else path / name
        folder.mkdir(exist_ok=True)
        media = str(clip.media.resolve()) if clip.media else None
        labels = set()
        settings: dict[str, Any] = {"name": clip.name, "media": media, "stills": stills, "complete": True}
        settings["complete regions"] = None if clip.complete is None else dict(clip.complete)
        with Run.create(folder / RUN_FILE, settings) as run:
            frames = (replace(frame, size=known_size(clip, frame)) for frame in clip.frames)
            while page := list(islice(frames, _FRAMES_A_COMMIT)):
                run.update({}, *page)
                labels |= {(item.id, item.label) for frame in page for item in frame.instances}
        if len(labels) > len(dict(labels)):
            losses.note(
                "a run has one class for each object, so those that change class keep their last", clip
            )
