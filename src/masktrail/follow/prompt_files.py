"""Prompts from mask images, label files and our own JSON."""

import re
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

from masktrail.core import Clip, Mask, MasktrailError
from masktrail.core.frame import DEFAULT_LABEL
from masktrail.follow.prompt import Prompt
from masktrail.formats import labels_for, read_mask_image
from masktrail.formats.files import at, load_json, posix
from masktrail.formats.limits import whole
from masktrail.store import Run
from masktrail.video import Video, image_files

_KEYS = tuple(field.name for field in fields(Prompt))


def read_prompts(path: str | Path, video: Video) -> list[Prompt]:
    """The prompts for `video` in a file of prompts, or in labels of any readable format."""
    path = Path(path)
    content = load_json(path) if path.suffix.lower() == ".json" and path.is_file() else None
    if not (isinstance(content, dict) and "prompts" in content):
        return list(prompts_in(labels_for(path, video)))
    with at(path):
        entries = list(content["prompts"])
    prompts = []
    for number, entry in enumerate(entries, 1):
        try:
            with at(path, f"prompt {number}"):
                prompts.append(from_json(entry, path.parent))
        except MasktrailError as error:
            raise error if str(path) in str(error) else MasktrailError(f"{path}: {error}") from None
    return prompts


def read_mask_prompts(path: str | Path, video: Video, frame: int | None = None) -> list[Prompt]:
    """A prompt for each object in a mask image, or in a folder of them.

    Unless `frame` is given, an image is for the frame that it is named after, if there is one.
    """
    path = Path(path)
    if path.is_dir():
        if frame is not None:
            raise MasktrailError(
                f"{path} is a folder, so its masks are placed by their names and not at a frame"
            )
        prompts = list(prompts_in(labels_for(path, video, "davis")))
    else:
        frame = _frame_named(path.stem, video) if frame is None else frame
        prompts = [Prompt(id_, frame, mask=mask) for id_, mask in read_mask_image(path).items()]
    if not prompts:
        raise MasktrailError(f"{path} shows no object")
    return prompts


def stored_prompts(run_folder: str | Path) -> list[Prompt]:
    """The prompts that a run was made from."""
    with Run.open(run_folder) as run:
        return [
            from_json(entry, Path(run_folder)) for entry in run.settings.get("job", {}).get("prompts", ())
        ]


def prompts_in(clip: Clip) -> Iterator[Prompt]:
    """A prompt for each labelled instance: its mask, or else its box."""
    for frame in clip.frames:
        for item in frame.instances:
            label, (x0, y0, x1, y1) = None if item.label == DEFAULT_LABEL else item.label, item.box
            if not item.crowd and x0 < x1 and y0 < y1:
                yield Prompt(item.id, frame.index, label, item.mask, None if item.mask else item.box)


def to_json(prompt: Prompt) -> dict[str, Any]:
    """An entry for a file of prompts."""
    entry = {key: getattr(prompt, key) for key in _KEYS} | {"mask": prompt.mask and prompt.mask.to_rle()}
    return {key: value for key, value in entry.items() if value not in (None, ())}


def from_json(entry: dict[str, Any], folder: Path) -> Prompt:
    """The prompt of such an entry, whose mask may be a path from `folder`."""
    if unknown := [key for key in entry if key not in _KEYS]:
        raise ValueError(f"{unknown[0]!r} is not one of the keys {', '.join(_KEYS)}")
    id_, frame, mask = whole(entry["id"]), entry.get("frame"), entry.get("mask")
    if isinstance(mask, str):
        masks = read_mask_image(folder / posix(mask))
        if len(masks) > 1 and id_ not in masks:
            raise ValueError(f"{mask} shows several objects, and none has the id {id_}")
        if not masks:
            raise ValueError(f"{mask} shows no object")
        mask = masks[id_] if id_ in masks else masks.popitem()[1]
    elif mask is not None:
        mask = Mask.from_rle(mask["size"], mask["counts"])
    values: dict[str, Any] = entry | {"id": id_, "frame": frame and whole(frame), "mask": mask}
    return Prompt(**{key: value for key, value in values.items() if value is not None})


def _frame_named(stem: str, video: Video) -> int | None:
    stems = [file.stem for file in image_files(video.path)] if video.path and video.path.is_dir() else []
    if stem in stems:
        return stems.index(stem)
    return int(stem) if re.fullmatch(r"[0-9]{5}", stem) and video.length != 1 else None
