"""Telling a source's format from its layout."""

import re
from itertools import islice, pairwise
from pathlib import Path

from masktrail.core import MasktrailError, rle
from masktrail.formats.context import Context
from masktrail.formats.files import files, folders, label_files, lines, load_json
from masktrail.formats.rows import number_rows
from masktrail.formats.yolo_layout import SETTINGS_FILES
from masktrail.store import RUN_FILE
from masktrail.video import image_files

Found = list[tuple[str, Path]]

_BY_SUFFIX = {".sqlite": "run", ".jsonl": "jsonl", ".yaml": "yolo", ".yml": "yolo"}
_JSON_KEYS = {
    "shapes": "labelme",
    "file_names": "youtube-vis",
    "segmentations": "youtube-vis",
    "categories": "coco",
    "category_id": "coco",
    "objects": "youtube-vos",
    "instances": "jsonl",
}
_MARKERS = {RUN_FILE: "run", "meta.json": "youtube-vos"} | dict.fromkeys(SETTINGS_FILES, "yolo")
_SUFFIXES = {"jsonl": [".jsonl"], "cvat": [".xml"], "davis": [], "run": [], "youtube-vos": []}
_SUFFIXES |= {name: [".json"] for name in ("labelme", "youtube-vis", "coco")}
_READ_AS_FOLDER = "labelme", "yolo", "visdrone-det"
_MASK_SUFFIXES = ".png", ".bmp", ".tif", ".tiff", ".gif", ".webp", ".jpg", ".jpeg"
_FOOTAGE = "jpegimages", "images", "img1", "sequences", "imagesets", "seqmaps", "img"


def locate(path: Path, wanted: str | None, context: Context, depth: int = 3) -> Found:
    """The format and path of everything to read in a source. With `wanted`, only what has that format."""
    if path.suffix.lower() == ".zip" and path.is_file():
        raise MasktrailError(f"{path} is an archive: unpack it, and name its folder")
    if not path.is_dir():
        format = wanted or _of_file(path, context)
        return [(format, path)] if format else []
    for marker, format in _MARKERS.items():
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
    candidates = label_files(folder, *suffixes)
    # COCO keeps keypoints for the same images beside its instances.
    candidates = [file for file in candidates if not file.name.startswith("person_keypoints")] or candidates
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
    masks, images = files(folder, ".png"), image_files(folder)
    if images and (wanted == "davis" or (wanted is None and len(masks) * 2 > len(images))):
        return [("davis", folder)]
    return [("mot", file) for file in empty if context.like and not wanted]


def _of_file(path: Path, context: Context) -> str | None:
    suffix = path.suffix.lower()
    if suffix in _BY_SUFFIX or suffix in _MASK_SUFFIXES:
        return _BY_SUFFIX.get(suffix, "davis")
    if suffix not in (".json", ".xml", ".txt", ".csv", ""):
        return None
    with path.open("rb") as file:
        start = file.read(1024).lstrip(b"\xef\xbb\xbf \t\r\n")
    if suffix == ".xml":
        return "cvat" if b"<annotations" in start.replace(b"\0", b"") else None
    if suffix == ".json" or start.startswith((b"{", b"[")):
        content = path.read_bytes().replace(b"\0", b"")
        for key, format in _JSON_KEYS.items():
            if re.search(rf'"{key}"\s*:'.encode(), content):
                return format
        empty_results = load_json(path) == [] and context.like
        return ("coco" if context.like[0].still else "youtube-vis") if empty_results else None
    if "ImageSets" in path.resolve().parts[-3:]:
        return "davis"
    return _of_text(path, context)


def _of_text(path: Path, context: Context) -> str | None:
    first = [line for _, line in islice(lines(path), 5)]
    if any(_is_mots(line) for line in first):
        return "mots"
    if not any(re.match(r'"?(-?\d|nan)', line, re.I) for line in first):
        return None
    rows = [row for _, row in islice(number_rows(path), 2000)]
    width = len(rows[0]) if rows else 0
    if width == 5 or (width > 5 and all(-0.5 <= value <= 1.5 for value in rows[0][1:])):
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
    # Short lines could be many things. Those of MOT go by frame or by id.
    in_order = any(all(a[column] <= b[column] for a, b in pairwise(rows)) for column in (0, 1))
    return "mot" if width > 8 or in_order else None


def _is_mots(line: str) -> bool:
    """Five numbers and run lengths. Those of a tiny frame may be digits alone, as a MOT height is."""
    match = re.fullmatch(r"(?:\d+\s+){3}(\d+)\s+(\d+)\s+([0-o]+)", line)
    if match and match[3].isdigit():
        return int(rle.decompress(match[3]).sum()) == int(match[1]) * int(match[2])
    return bool(match)


def _mot_or_visdrone(path: Path, endings: set[tuple[float, ...]], context: Context) -> str:
    """Of ten columns, VisDrone ends in class, truncation and occlusion; MOT in a position or a class."""
    if context.like and context.like[0].categories:
        return "visdrone-mot" if "awning-tricycle" in context.like[0].categories.values() else "mot"
    if endings <= {(0, 0, 0), (0, -1, -1), (1, -1, -1), (1, 1, -1), (1, 1, 1)}:
        return "mot"
    if all(min(ending) >= 0 for ending in endings):
        return "visdrone-mot"
    raise MasktrailError(f"{path} could be mot or visdrone-mot; say which with --from")
