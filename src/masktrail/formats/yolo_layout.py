"""Finding the images, label files and class names of a YOLO data set."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from masktrail.core import MasktrailError, Size
from masktrail.formats.context import Context
from masktrail.formats.fields import label_of
from masktrail.formats.files import at, folders, label_files, lines, posix
from masktrail.formats.limits import frame_size, whole
from masktrail.video import image_files

SETTINGS_FILES = "data.yaml", "dataset.yaml", "data.yml"


@dataclass(frozen=True)
class Sample:
    """An image without objects need not have its `labels` file. `size` stands in for a missing image."""

    labels: Path
    image: Path | None
    split: str | None = None
    size: Size | None = None


@dataclass(frozen=True)
class Dataset:
    """`size` is that of every image, where the labels were written without them."""

    samples: list[Sample]
    names: Mapping[int, str]
    size: Size | None
    keypoints: bool
    model_labelled: bool


def find_dataset(path: Path, context: Context) -> Dataset:
    """`path` is a `data.yaml`, a folder that holds `labels`, a folder of label files, or one of them."""
    whole_set = path.suffix.lower() in (".yaml", ".yml")
    near = [path.resolve(), *path.resolve().parents[: 3 + path.is_file()]]
    found = [folder / name for folder in near for name in SETTINGS_FILES if (folder / name).is_file()]
    file = path if whole_set else next(iter(found), None)
    settings = _load(file) if file else {}
    with at(file or path):
        names = _names(settings["names"]) if file else _listed_names(near[:3]) or _names_like(context)
        size = frame_size(*settings["image_size"]) if isinstance(settings.get("image_size"), list) else None
        if whole_set:
            samples = list(_of_settings(path, settings))
        elif path.is_dir():
            samples = list(
                _of_folder(_twin(path / "labels" if (path / "labels").is_dir() else path, "images"))
            )
        else:
            samples = [Sample(path, _images_by_stem(_twin(path.parent, "images")).get(path.stem))]
    marks = "kpt_shape" in settings, settings.get("model_labelled") == "true"
    return Dataset(_completed(samples, context), names, size or context.size, *marks)


def _load(file: Path) -> Any:
    import yaml

    with at(file):
        try:
            # Every value stays text, so that a class called `no` or `1.10` keeps its name.
            settings = yaml.load(file.read_bytes(), yaml.BaseLoader) or {}
            return {key.lower(): value for key, value in settings.items()}
        except yaml.YAMLError as error:
            raise ValueError(" ".join(str(error).replace('in "<byte string>", ', "at ").split())) from error


def _names(names: Any) -> dict[int, str]:
    pairs = enumerate(names) if isinstance(names, list) else names.items()
    table = {whole(key): name for key, name in pairs}
    if not all(isinstance(name, str) for name in table.values()):
        raise ValueError("each of the names is one piece of text")
    return {number: label_of(name) for number, name in table.items()}


def _listed_names(near: list[Path]) -> dict[int, str]:
    lists = [
        folder / name for folder in near for name in ("classes.txt", "obj.names") if (folder / name).is_file()
    ]
    return dict(enumerate(line for file in lists[:1] for _, line in lines(file)))


def _names_like(context: Context) -> dict[int, str]:
    return dict(enumerate(name for clip in context.like[:1] for _, name in sorted(clip.categories.items())))


def _of_settings(file: Path, settings: dict[str, Any]) -> Iterator[Sample]:
    # `path` is often that of the machine the file came from, and Roboflow starts its folders with `../`.
    roots, seen = [file.parent / posix(settings.get("path") or "."), file.parent], set()
    for split in "train", "val", "test":
        entries = settings.get(split) or []
        for entry in [entries] if isinstance(entries, str) else entries:
            parts = posix(entry).parts
            tails = (file.parent.joinpath(*parts[start:]) for start in range(1, len(parts)))
            place = next((p for p in (*(root / posix(entry) for root in roots), *tails) if p.exists()), None)
            if place is None and split != "test":
                raise ValueError(f"its {split} images, {entry}, do not exist")
            if place and place.resolve() not in seen:
                seen.add(place.resolve())
                yield from _of_folder(place, split) if place.is_dir() else _of_list(place, split)


def _of_list(file: Path, split: str) -> Iterator[Sample]:
    for place, line in lines(file):
        image = file.parent / posix(line)
        if not image.is_file():
            raise MasktrailError(f"{file}, {place}: {image} does not exist")
        yield Sample(_twin(image.parent, "labels") / f"{image.stem}.txt", image, split)


def _of_folder(folder: Path, split: str | None = None) -> Iterator[Sample]:
    """The samples in and below a folder of images, which is that of the labels if there is no other."""
    labels, images = _twin(folder, "labels"), _images_by_stem(folder)
    files = {file.stem: file for file in label_files(labels, ".txt")}
    for stem in images | files:
        yield Sample(files.get(stem, labels / f"{stem}.txt"), images.get(stem), split)
    for below in folders(folder):
        if below.name != "labels":
            yield from _of_folder(below, split or below.name)


def _twin(folder: Path, kind: str) -> Path:
    """The folder of images for one of labels, or the reverse. Without one, both share a folder."""
    parts = list(folder.absolute().parts)
    places = [place for place, part in enumerate(parts) if part in ("images", "labels")]
    for place in places[-1:]:
        parts[place] = kind
    return Path(*parts) if Path(*parts).is_dir() else folder


def _images_by_stem(folder: Path) -> dict[str, Path]:
    return {image.stem: image for image in image_files(folder)}


def _completed(samples: list[Sample], context: Context) -> list[Sample]:
    """Labels that came without images take them from the user or the ground truth."""
    if any(sample.image for sample in samples) or not samples:
        return samples
    media, like = context.media, {clip.name: clip for clip in context.like if clip.still}
    given = {} if media is None else _images_by_stem(media) if media.is_dir() else {media.stem: media}
    # A detector writes no file for an image in which it found nothing.
    unlisted = like.keys() - {sample.labels.stem for sample in samples}
    empty = [Sample(samples[0].labels.parent / f"{name}.txt", None) for name in sorted(unlisted)]
    completed = []
    for sample in samples + empty:
        truth = like.get(sample.labels.stem)
        image = given.get(sample.labels.stem) or (truth.media if truth else None)
        size = next(iter(truth.frames)).size if truth and not image else None
        completed.append(replace(sample, image=image, size=size))
    return completed
