"""DAVIS: a palette PNG for each frame, in a folder for each sequence. Index 255 is void."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from masktrail.core import Clip, Frame, Instance, MasktrailError, Replay, Size
from masktrail.formats.context import Context
from masktrail.formats.files import Namer, distinct, files, folders, lines, sequence_name, stem
from masktrail.formats.footage import known_size, media_for, placed, video_beside
from masktrail.formats.losses import Losses
from masktrail.formats.mask_image import PALETTE, VOID, MaskReader
from masktrail.formats.overlaps import disjoint
from masktrail.formats.png import save_png
from masktrail.formats.saving import Background
from masktrail.video import image_files

Objects = dict[int, tuple[str, list[str]]]
"""The label of each palette index, and the stems of the frames that show it."""


def read(path: Path, context: Context) -> list[Clip]:
    """`path` is one mask, a sequence's folder, the root of a data set, or a list in its `ImageSets`."""
    if path.suffix.lower() == ".txt":
        root = next((up.parent for up in path.resolve().parents if up.name == "ImageSets"), None)
        if root is None:
            raise MasktrailError(f"{path} is not in the ImageSets folder of a DAVIS data set")
        annotations, sequences = _annotations(root), {}
        for place, line in lines(path):
            # DAVIS 2016 lists an image and its mask on each line.
            name = Path(line.split()[0]).parent.name if "/" in line else line
            if not name or not (annotations / name).is_dir():
                raise MasktrailError(f"{path}, {place}: {annotations} has no sequence {line!r}")
            sequences[name] = annotations / name
        return [replace(read_sequence(folder, context), split=path.stem) for folder in sequences.values()]
    if (path / "Annotations").is_dir():
        split = path.resolve().name
        return [
            replace(read_sequence(folder, context), split=split) for folder in folders(_annotations(path))
        ]
    return [read_sequence(path, context)]


def read_sequence(path: Path, context: Context, labels: Mapping[int, str] | None = None) -> Clip:
    masks = (files(path, ".png") or image_files(path)) if path.is_dir() else [path]
    if not masks:
        raise MasktrailError(f"{path} holds no mask images")
    name = sequence_name(path)
    media = media_for(name, context.media) or _images_of(path if path.is_dir() else path.parent)
    places = placed(masks, media)

    def frames() -> Iterator[Frame]:
        reader, first_size = MaskReader(), None
        for index, image_name, file in places:
            size, instances = reader.read(file)
            first_size = first_size or size
            if size != first_size and not any(clip.still for clip in context.like[:1]):
                raise MasktrailError(
                    f"{file} is {size[1]}x{size[0]} pixels, "
                    f"but {places[0][2].name} is {first_size[1]}x{first_size[0]}"
                )
            if labels:
                instances = [replace(item, label=labels.get(item.id, item.label)) for item in instances]
            yield Frame(index, tuple(instances), size, name=image_name)

    # These data sets label the objects to be followed, and not all of their kind.
    return Clip(name, Replay(frames), path, media, complete={})


def _annotations(root: Path) -> Path:
    """The folder of sequences, which DAVIS keeps once for each resolution."""
    choices = (root / "Annotations" / resolution for resolution in ("480p", "Full-Resolution", "1080p"))
    return next((folder for folder in choices if folder.is_dir()), root / "Annotations")


def _images_of(folder: Path) -> Path | None:
    folder = folder.resolve()
    for parent in folder.parents[:2]:
        if parent.name == "Annotations":
            twin = parent.with_name("JPEGImages") / folder.relative_to(parent)
            return twin if twin.is_dir() else None
    return video_beside(folder)


def write(clips: Sequence[Clip], path: Path, losses: Losses) -> None:
    """One sequence goes straight into `path`; several, or a split, get a folder each."""
    alone = len(clips) == 1 and clips[0].split is None
    for clip, name in zip(clips, distinct(clip.name for clip in clips), strict=True):
        write_sequence(clip, path if alone else path / name, losses)


def write_sequence(clip: Clip, folder: Path, losses: Losses) -> Objects:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        return _write_frames(clip, folder, {id_: id_ for id_ in range(1, VOID)}, losses)
    except KeyError:
        # Large ids are rare, so only they pay for a second pass.
        ids = sorted({item.id for frame in clip.frames for item in frame.instances if not item.crowd})
    if len(ids) >= VOID:
        raise MasktrailError(
            f"{clip.name} has {len(ids)} objects, and a palette PNG holds {VOID - 1} ids, as {VOID} is void: "
            "write jsonl or coco instead"
        )
    losses.note(f"a palette PNG holds ids up to {VOID - 1}, so objects are renumbered from 1 in order", clip)
    return _write_frames(clip, folder, {id_: index for index, id_ in enumerate(ids, 1)}, losses)


def _write_frames(clip: Clip, folder: Path, indices: dict[int, int], losses: Losses) -> Objects:
    objects: Objects = {}
    namer = Namer()
    with Background() as background:
        for frame in clip.frames:
            name = namer(stem(frame))
            layers = {
                VOID if item.crowd else indices[item.id]: item for item in disjoint(clip, frame, losses)
            }
            for index, item in layers.items():
                if not item.crowd:
                    objects.setdefault(index, (item.label, []))[1].append(name)
            background.run(_save, layers, known_size(clip, frame), folder / f"{name}.png")
    return objects


def _save(layers: dict[int, Instance], size: Size, file: Path) -> None:
    canvas = np.zeros(size, np.uint8)
    for index, item in layers.items():
        assert item.mask is not None
        x0, y0, x1, y1 = box = item.mask.box
        np.copyto(canvas[y0:y1, x0:x1], index, where=item.mask.crop(box))
    image = Image.fromarray(canvas)
    image.putpalette(PALETTE)
    save_png(image, file, [index for index, item in layers.items() if item.model_labelled])
