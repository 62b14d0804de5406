"""DAVIS: a palette PNG for each frame, in a folder for each sequence. Index 255 is void."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from masktrail.core import Clip, Frame, Instance, MasktrailError, Replay, Size
from masktrail.formats.context import Context
from masktrail.formats.files import Namer, distinct, files, folders, lines, sequence_name, stem, warn
from masktrail.formats.footage import images, known_size, media_for, placed, video_beside
from masktrail.formats.mask_image import PALETTE, VOID, MaskReader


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
    masks = (files(path, ".png") or images(path)) if path.is_dir() else [path]
    if not masks:
        raise MasktrailError(f"{path} holds no mask images")
    name = sequence_name(path)
    media = media_for(name, context.media) or _images_of(path if path.is_dir() else path.parent)
    places = placed(masks, media)

    def frames() -> Iterator[Frame]:
        reader, first_size = MaskReader(), None
        for index, image_name, file in places:
            size, objects, void = reader.read(file)
            first_size = first_size or size
            if size != first_size:
                raise MasktrailError(
                    f"{file} is {size[1]}x{size[0]} pixels, but {places[0][2].name} is {first_size[1]}x{first_size[0]}"
                )
            instances = [Instance(id_, mask.box, mask) for id_, mask in objects.items()]
            if labels:
                instances = [replace(item, label=labels.get(item.id, item.label)) for item in instances]
            if void:
                instances.append(Instance(VOID, void.box, void, "void", crowd=True))
            yield Frame(index, tuple(instances), size, name=image_name)

    return Clip(name, Replay(frames), path, media)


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


def write(clips: Sequence[Clip], path: Path) -> None:
    """One sequence goes straight into `path`; several, or a split, get a folder each."""
    alone = len(clips) == 1 and clips[0].split is None
    for clip, name in zip(clips, distinct(clip.name for clip in clips), strict=True):
        write_sequence(clip, path if alone else path / name)


def write_sequence(clip: Clip, folder: Path) -> dict[int, tuple[str, list[str]]]:
    """Write the PNGs. Returns the label of each palette index, and the stems of the frames that show it."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        return _write_frames(clip, folder, {id_: id_ for id_ in range(1, VOID)})
    except KeyError:
        # Large ids are rare, so only they pay for a second pass.
        ids = sorted({item.id for frame in clip.frames for item in frame.instances if not item.crowd})
    if len(ids) >= VOID:
        raise MasktrailError(
            f"{clip.name} has {len(ids)} objects, and a palette PNG holds {VOID - 1}: write jsonl or coco instead"
        )
    warn(
        f"{clip.name}: a palette PNG holds ids up to {VOID - 1}, so the objects are renumbered from 1 in order"
    )
    return _write_frames(clip, folder, {id_: index for index, id_ in enumerate(ids, 1)})


def _write_frames(clip: Clip, folder: Path, indices: dict[int, int]) -> dict[int, tuple[str, list[str]]]:
    objects: dict[int, tuple[str, list[str]]] = {}
    namer, overlapping = Namer(), 0
    pending: deque[Future[bool]] = deque()
    with ThreadPoolExecutor(4) as pool:
        for frame in clip.frames:
            name = namer(stem(frame))
            ordered = sorted(frame.instances, key=lambda item: (not item.crowd, item.score, item.id))
            layers = [(VOID if item.crowd else indices[item.id], item) for item in ordered]
            for index, item in layers:
                if not item.crowd:
                    objects.setdefault(index, (item.label, []))[1].append(name)
            pending.append(pool.submit(_save, layers, known_size(clip, frame), folder / f"{name}.png"))
            if len(pending) > 8:
                overlapping += pending.popleft().result()
        overlapping += sum(job.result() for job in pending)
    if overlapping:
        warn(
            f"{clip.name}: masks overlap in {overlapping} frames; a PNG gives each pixel to the highest score"
        )
    return objects


def _save(layers: list[tuple[int, Instance]], size: Size, file: Path) -> bool:
    """Paint the layers in order. Returns whether one covered part of another."""
    from PIL import Image

    canvas, overlaps = np.zeros(size, np.uint8), False
    for index, item in layers:
        assert item.mask is not None
        x0, y0, x1, y1 = box = item.mask.box
        window, inside = canvas[y0:y1, x0:x1], item.mask.crop(box)
        overlaps = overlaps or bool(np.logical_and(window, inside).any())
        np.copyto(window, index, where=inside)
    image = Image.fromarray(canvas)
    image.putpalette(PALETTE)
    image.save(file, compress_level=3)
    return overlaps
