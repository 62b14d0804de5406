"""The table of formats. A format's module is imported when it is first used.

A module reads with `read(path, context)`. It writes with `write(clips, path)` or, where a file holds only one
video, with `write_clip(clip, file)`.
"""

from dataclasses import dataclass
from enum import Enum
from importlib import import_module
from types import ModuleType

from masktrail.core import MasktrailError


class Detail(Enum):
    """What an instance may carry, in the words that a warning uses."""

    MASKS = "masks"
    BARE_BOXES = "boxes without masks"
    IDS = "track ids"
    LABELS = "class names"
    SCORES = "scores"
    CROWDS = "crowd regions"
    MODEL_LABELLED = "the model-labelled mark"


@dataclass(frozen=True)
class Format:
    """`in_run` is the output's name in a run folder, with a suffix if it is a file; None if not writable.

    `files` are patterns for what an output folder holds: a folder that holds anything else is never replaced.
    """

    module_name: str
    in_run: str | None = None
    lacks: tuple[Detail, ...] = ()
    files: tuple[str, ...] = ()
    readable: bool = True

    @property
    def module(self) -> ModuleType:
        return import_module(f"masktrail.formats.{self.module_name}")


_PIXELS_ONLY = Detail.BARE_BOXES, Detail.SCORES, Detail.MODEL_LABELLED
_YOLO_LACKS = Detail.IDS, Detail.SCORES, Detail.CROWDS, Detail.MODEL_LABELLED
_YOLO_FILES = "data.yaml", "images/*", "labels/*"

FORMATS = {
    "run": Format("run", "run", (Detail.CROWDS,), ("*run.sqlite",)),
    "jsonl": Format("jsonl", "tracks.jsonl", (), ("*.jsonl",)),
    "davis": Format("davis", "masks", (*_PIXELS_ONLY, Detail.LABELS), ("*.png",)),
    "youtube-vos": Format("youtube_vos", "youtube-vos", _PIXELS_ONLY, ("meta.json", "Annotations/*.png")),
    "youtube-vis": Format("youtube_vis", "youtube-vis.json"),
    "youtube-vis-results": Format(
        "youtube_vis_results", "youtube-vis-results.json", (Detail.CROWDS, Detail.BARE_BOXES)
    ),
    "coco": Format("coco", "coco.json"),
    "coco-results": Format("coco_results", "coco-results.json", (Detail.CROWDS,)),
    "yolo": Format("yolo", "yolo", _YOLO_LACKS, _YOLO_FILES),
    "yolo-boxes": Format("yolo", "yolo-boxes", (Detail.MASKS, *_YOLO_LACKS), _YOLO_FILES),
    "mot": Format("mot", "mot.txt", (Detail.MASKS, Detail.LABELS, Detail.MODEL_LABELLED), ("*.txt",)),
    "mots": Format("mots", "mots.txt", _PIXELS_ONLY, ("*.txt",)),
    "labelme": Format("labelme", "labelme", (), ("*.json", "*.jpg", "*.jpeg", "*.png")),
    "cvat": Format("cvat", "cvat.xml", (), ("*.xml",)),
    "visdrone-det": Format("visdrone_det"),
    "visdrone-mot": Format("visdrone_mot"),
    "sot": Format("sot"),
    "csv": Format("table", "tracks.csv", readable=False),
    "cutouts": Format("cutouts", "cutouts", (Detail.CROWDS,), ("*.png",), readable=False),
    "overlay": Format("overlay", "overlay.mp4", (), ("*.mp4",), readable=False),
}
READABLE = tuple(name for name, format in FORMATS.items() if format.readable)
WRITABLE = tuple(name for name, format in FORMATS.items() if format.in_run)


def chosen(name: str, among: tuple[str, ...]) -> str:
    """The table's spelling of a format's name, which must be one of `among`."""
    spelling = name.strip().lower().replace("_", "-")
    if spelling not in among:
        raise MasktrailError(f"{name!r} is not one of the formats {', '.join(among)}")
    return spelling
