"""YouTube-VOS: DAVIS masks under `Annotations`, and a `meta.json` with each object's category and frames."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from masktrail.core import Clip
from masktrail.formats.context import Context
from masktrail.formats.davis import read_sequence, write_sequence
from masktrail.formats.fields import label_of
from masktrail.formats.files import at, distinct, files, load_json, posix, save_json
from masktrail.formats.footage import placed
from masktrail.formats.limits import whole
from masktrail.formats.losses import Losses
from masktrail.video import image_files


def read(path: Path, context: Context) -> list[Clip]:
    meta = path / "meta.json" if path.is_dir() else path
    with at(meta):
        videos = load_json(meta)["videos"].items()
    clips = []
    for name, video in videos:
        with at(meta, f"video {name}"):
            folder = meta.parent / "Annotations" / posix(name).name
            if not folder.is_dir():
                raise ValueError(f"{folder} does not exist")
            objects = {whole(id_): entry for id_, entry in video["objects"].items()}
            labels = {id_: label_of(entry.get("category")) for id_, entry in objects.items()}
            clip = read_sequence(folder, context, labels)
            known = image_files(clip.media) if clip.media and clip.media.is_dir() else files(folder, ".png")
            indices = {file.stem: index for index, _, file in placed(known, clip.media)}
            listed = {
                id_: frozenset(indices[stem] for stem in entry.get("frames", ()) if stem in indices)
                for id_, entry in objects.items()
            }
        clips.append(replace(clip, name=name, split=meta.resolve().parent.name, object_frames=listed))
    return clips


def write(clips: Sequence[Clip], path: Path, losses: Losses) -> None:
    videos = {}
    for clip, name in zip(clips, distinct(clip.name for clip in clips), strict=True):
        objects = sorted(write_sequence(clip, path / "Annotations" / name, losses).items())
        videos[name] = {
            "objects": {id_: {"category": label, "frames": stems} for id_, (label, stems) in objects}
        }
    save_json({"videos": videos}, path / "meta.json")
