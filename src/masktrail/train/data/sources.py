"""Reading the labels to train on: which classes, which part is held out, and what is completely labelled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from masktrail.core import Clip, Frame, Instance, MasktrailError
from masktrail.core.names import class_key
from masktrail.detect.classes import choose_classes
from masktrail.formats import read
from masktrail.formats.footage import known_size, with_media
from masktrail.store import RUN_FILE, Run

_HELD_SPLITS = "val", "valid", "test"
_HELD_SHARE = 0.15
_MOST_FRAMES = 1500
"""Of one video. A longer one is thinned evenly: its next frame has little more to teach."""


@dataclass(frozen=True)
class Sources:
    """`paths` are labels in any readable format. `videos` names the footage of each, if they do not.

    `classes` keeps those named, where "car+van" makes one of two. `held_out` is the share that is kept for
    validation; None takes the data's own validation split, if it has one. `labels` is "complete" or
    "partial", to overrule what the source says of unlabelled objects.
    """

    paths: Sequence[str | Path]
    videos: Sequence[str | Path] = ()
    classes: Sequence[str] = ()
    held_out: float | None = None
    labels: str | None = None

    def __post_init__(self) -> None:
        for name in "paths", "videos", "classes":
            value = getattr(self, name)
            object.__setattr__(self, name, (value,) if isinstance(value, str | Path) else tuple(value))
        if not self.paths:
            raise MasktrailError("there is nothing to train on: name labels with --data")
        if self.videos and len(self.videos) != len(self.paths):
            raise MasktrailError("give one --video for each --data path, in the same order, or none")
        if self.held_out is not None and not 0 <= self.held_out < 1:
            raise MasktrailError(f"the held-out share is from 0 to under 1, not {self.held_out:g}")
        if self.labels not in (None, "complete", "partial"):
            raise MasktrailError(f"labels are complete or partial, not {self.labels!r}")


def read_sources(sources: Sources, seed: int, pictures: bool) -> tuple[list[str], list[Clip], list[Clip]]:
    """The classes, the clips to train on and the held-out ones. A clip's `categories` is what it labels."""
    videos: Sequence[str | Path | None] = sources.videos or [None for _ in sources.paths]
    groups = [
        [_loaded(clip, sources.labels, pictures) for clip in read(path, media=video)]
        for path, video in zip(sources.paths, videos, strict=True)
    ]
    names = {class_key(item.label): item.label for group in groups[::-1] for item in _objects(group)}
    if not names:
        raise MasktrailError(f"{sources.paths[0]} has no labelled object to train on")
    renamed = _chosen(sorted(names.values()), sources.classes)
    clips = []
    for group in groups:
        # What one source never labels may be in its pictures all the same.
        own = {item.label for item in _objects(group)}.union(*(clip.categories.values() for clip in group))
        labelled = sorted({renamed[key] for key in map(class_key, own) if key in renamed})
        for clip in group:
            frames = [_relabelled(frame, renamed) for frame in clip.frames]
            clips.append(replace(clip, frames=frames, categories=dict(enumerate(labelled))))
    train, held = _split(clips, sources.held_out, seed)
    if not _objects(train):
        raise MasktrailError("every labelled object is in the held-out part; pass --held-out 0")
    return list(dict.fromkeys(renamed.values())), train, held if _objects(held) else []


def _loaded(clip: Clip, labels: str | None, pictures: bool) -> Clip:
    if pictures and clip.media is None:
        what = "image" if clip.still else "footage"
        raise MasktrailError(f"the {what} of {clip.name} is missing; restore it or name it with --video")
    run_file = clip.origin.parent / RUN_FILE
    if run_file != clip.origin and run_file.is_file() and not clip.still:
        # A file that was made from a run is as complete as that run.
        with Run.open(run_file) as run:
            clip = replace(clip, complete=run.complete_regions)
    frames = list((with_media(clip, clip.media) if pictures and clip.media else clip).frames)
    frames = [
        replace(item, size=known_size(clip, item)) for item in frames[:: len(frames) // _MOST_FRAMES + 1]
    ]
    complete = clip.complete if labels is None else None if labels == "complete" else {}
    return replace(clip, frames=frames, complete=complete)


def _objects(clips: Sequence[Clip]) -> list[Instance]:
    return [item for clip in clips for frame in clip.frames for item in frame.instances if not item.crowd]


def _chosen(known: list[str], wanted: Sequence[str]) -> dict[str, str]:
    """By the key of each class that is kept, the name that the model will have for it."""
    groups = [name.split("+") for entry in wanted for name in entry.split(",") if name.strip()]
    if not groups:
        return {class_key(name): name for name in known}
    members = [[known[at] for name in group for at in choose_classes(known, [name])] for group in groups]
    return {class_key(name): group[0] for group in members for name in group}


def _relabelled(frame: Frame, renamed: dict[str, str]) -> Frame:
    kept = (item for item in frame.instances if item.crowd or class_key(item.label) in renamed)
    return replace(
        frame,
        instances=tuple(replace(item, label=renamed.get(class_key(item.label), item.label)) for item in kept),
    )


def _split(clips: list[Clip], share: float | None, seed: int) -> tuple[list[Clip], list[Clip]]:
    """Whole videos are held out, as their frames resemble each other. Of very few, their ends are."""
    if share is None:
        marked = [(clip.split or "").lower().startswith(_HELD_SPLITS) for clip in clips]
        if any(marked) and not all(marked):
            return _apart(clips, marked)
        share = _HELD_SHARE
    count = min(round(share * len(clips)), len(clips) - 1)
    if count or not share:
        return _apart(clips, (np.random.default_rng(seed).permutation(len(clips)) < count).tolist())
    train, held = [], []
    for clip in clips:
        frames = list(clip.frames)
        kept = len(frames) - int(share * len(frames))
        train.append(replace(clip, frames=frames[:kept]))
        held += [replace(clip, frames=frames[kept:])] if frames[kept:] else []
    return train, held


def _apart(clips: list[Clip], held: list[bool]) -> tuple[list[Clip], list[Clip]]:
    pairs = list(zip(clips, held, strict=True))
    return [clip for clip, flag in pairs if not flag], [clip for clip, flag in pairs if flag]
