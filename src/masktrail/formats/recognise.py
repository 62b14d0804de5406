"""Telling a source's format from its layout."""

import re
from itertools import islice
from pathlib import Path

from masktrail.core import MasktrailError
from masktrail.formats.context import Context
from masktrail.formats.files import IMAGE_SUFFIXES, files, folders, lines, load_json
from masktrail.formats.rows import number_rows
from masktrail.store import RUN_FILE

Found = list[tuple[str, Path]]

_BY_SUFFIX = {".sqlite": "run", ".jsonl": "jsonl", ".xml": "cvat", ".yaml": "yolo", ".yml": "yolo"}
_JSON_KEYS = {
    "labelme": "shapes",
    "youtube-vis": "file_names|segmentations|bboxes",
    "coco": "categories|category_id",
    "youtube-vos": "objects",
    "jsonl": "instances",
}
_SUFFIXES = {"jsonl": [".jsonl"], "cvat": [".xml"], "davis": [], "run": [], "youtube-vos": []}
_SUFFIXES |= {name: [".json"] for name in ("labelme", "youtube-vis", "coco")}
_READ_AS_FOLDER = "labelme", "yolo", "visdrone-det"
_NOT_LABELS = "classes", "labels", "readme", "license", "licence", "notes", "seqmap"
_FOOTAGE = "jpegimages", "images", "img1", "sequences", "imagesets", "seqmaps"


def locate(path: Path, wanted: str | None, context: Context, depth: int = 3) -> Found:
    """The format and path of everything to read in a source. With `wanted`, only what has that format."""
    if not path.is_dir():
        format = wanted or _of_file(path, context)
        return [(format, path)] if format else []
    for format, marker in [
        ("run", RUN_FILE),
        ("yolo", "data.yaml"),
        ("yolo", "dataset.yaml"),
        ("youtube-vos", "meta.json"),
    ]:
        if wanted in (None, format) and (path / marker).is_file():
            return [(format, path / marker)]
    inside = {folder.name: folder for folder in folders(path)}
    if wanted in (None, "davis") and "Annotations" in inside and folders(inside["Annotations"]):
        return [("davis", path)]
    if (path / "gt" / "gt.txt").is_file():
        return locate(path / "gt" / "gt.txt", wanted, context)
    if wanted in (None, "yolo") and "labels" in inside and ("images" in inside or wanted):
        return [("yolo", path)]
    if "annotations" in inside and (found := locate(inside["annotations"], wanted, context, depth - 1)):
        return found
    if found := _in_folder(path, wanted, context):
        return found
    below = [folder for name, folder in inside.items() if depth and name.lower() not in _FOOTAGE]
    return [each for folder in below for each in locate(folder, wanted, context, depth - 1)]


def _in_folder(folder: Path, wanted: str | None, context: Context) -> Found:
    suffixes = _SUFFIXES.get(wanted, [".txt", ".csv"]) if wanted else [".jsonl", ".json", ".xml", ".txt"]
    candidates = [file for file in files(folder, *suffixes) if file.stem.lower() not in _NOT_LABELS]
    found: Found = []
    for file in candidates:
        format = wanted if wanted and file.suffix != ".json" else _of_file(file, context)
        if format in _READ_AS_FOLDER and wanted in (None, format):
            return [(format, folder)]
        if format and wanted in (None, format):
            found.append((format, file))
    # An empty file is a sequence in which nothing was found, in the format of its neighbours.
    empty = [file for file in candidates if file.suffix == ".txt" and not any(lines(file))]
    if found:
        return found + [(found[0][0], file) for file in empty if not wanted]
    masks = files(folder, ".png")
    if wanted == "davis" or (wanted is None and len(masks) * 2 > len(files(folder, *IMAGE_SUFFIXES))):
        return [("davis", folder)] if masks or (wanted and files(folder, *IMAGE_SUFFIXES)) else []
    return [("mot", file) for file in empty if context.like]


def _of_file(path: Path, context: Context) -> str | None:
    suffix = path.suffix.lower()
    if suffix in _BY_SUFFIX or suffix in IMAGE_SUFFIXES:
        return _BY_SUFFIX.get(suffix, "davis")
    if suffix not in (".json", ".txt", ".csv", ""):
        return None
    with path.open("rb") as file:
        start = file.read(64).lstrip(b"\xef\xbb\xbf \t\r\n")
    if suffix == ".json" or start.startswith((b"{", b"[")):
        content = path.read_bytes().replace(b"\0", b"")
        for format, keys in _JSON_KEYS.items():
            if re.search(rf'"({keys})"\s*:'.encode(), content):
                return format
        empty_results = load_json(path) == [] and context.like
        return ("coco" if context.like[0].still else "youtube-vis") if empty_results else None
    if "ImageSets" in path.resolve().parts[-3:]:
        return "davis"
    return _of_text(path, context)


def _of_text(path: Path, context: Context) -> str | None:
    first = [line for _, line in islice(lines(path), 5)]
    if any(re.fullmatch(r"(\d+\s+){5}[0-o]*[:-o][0-o]*", line) for line in first):
        return "mots"
    if not any(re.match(r'"?(-?\d|nan)', line, re.I) for line in first):
        return None
    rows = [row for _, row in islice(number_rows(path), 2000)]
    width = len(rows[0]) if rows else 0
    if width >= 5 and all(-0.5 <= value <= 1.5 for row in rows[:50] for value in row[1:5]):
        return "yolo"
    if width == 4:
        return "sot"
    if width < 6:
        return None
    rows = [row for row in rows if len(row) == width]
    if width == 8 and all(0 <= row[4] <= 1 and row[5] in range(12) and row[7] <= 2 for row in rows):
        return "visdrone-det"
    if width == 10 and all(row[7] in range(12) and {row[8], row[9]} <= {-1, 0, 1, 2} for row in rows):
        return _mot_or_visdrone(path, {tuple(row[7:]) for row in rows}, context)
    return "mot"


def _mot_or_visdrone(path: Path, endings: set[tuple[float, ...]], context: Context) -> str:
    """Both have ten columns. VisDrone ends in class, truncation and occlusion; MOT in a position, or a class."""
    if context.like and context.like[0].categories:
        return "visdrone-mot" if "awning-tricycle" in context.like[0].categories.values() else "mot"
    if endings <= {(0, 0, 0), (0, -1, -1), (1, -1, -1), (1, 1, -1), (1, 1, 1)}:
        return "mot"
    if all(min(ending) >= 0 for ending in endings):
        return "visdrone-mot"
    raise MasktrailError(f"{path} could be mot or visdrone-mot; say which with --from")
