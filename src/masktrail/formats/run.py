"""A run folder, which `masktrail.store` reads and writes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from masktrail.core import Clip
from masktrail.formats.context import Context
from masktrail.formats.files import distinct, warn
from masktrail.formats.footage import known_size
from masktrail.formats.stills import as_stills
from masktrail.store import RUN_FILE, Run


def read(path: Path, context: Context) -> list[Clip]:
    with Run.open(path) as run:
        return as_stills(run.clip()) if run.settings.get("stills") else [run.clip()]


def write(clips: Sequence[Clip], path: Path) -> None:
    for clip, name in zip(clips, distinct(clip.name for clip in clips), strict=True):
        folder = path if len(clips) == 1 else path / name
        folder.mkdir(parents=True, exist_ok=True)
        media = str(clip.media.resolve()) if clip.media else None
        labels = set()
        with Run.create(folder / RUN_FILE, {"name": clip.name, "media": media, "stills": clip.still}) as run:
            for frame in clip.frames:
                run.update({}, replace(frame, size=known_size(clip, frame)))
                labels |= {(item.id, item.label) for item in frame.instances}
        if len(labels) > len(dict(labels)):
            warn(
                f"{clip.name}: a run has one class for each object, so those that change class keep their last"
            )
