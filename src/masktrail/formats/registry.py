"""The table of formats. A format's module is imported when it is first used.

A module has `read(path, context)`, `write(clips, path, losses)`, or both.
"""

from dataclasses import dataclass
from enum import Enum, auto
from importlib import import_module
from types import ModuleType

from masktrail.core import MasktrailError
from masktrail.formats.losses import Detail


class Layout(Enum):
    """What a writer makes."""

    FOLDER = auto()
    FILE = auto()
    FILE_OR_FOLDER = auto()
    """One file or, given a folder, that file with its images."""
    FILE_FOR_EACH_CLIP = auto()
    FILE_FOR_EACH_VIDEO = auto()
    """A set of stills shares one file."""


@dataclass(frozen=True)
class Format:
    """`usual_name` is the output's name where the user gives none. It is empty if there is no writer."""

    module_name: str
    usual_name: str = ""
    layout: Layout = Layout.FOLDER
    lacks: tuple[Detail, ...] = ()
    readable: bool = True

    @property
    def module(self) -> ModuleType:
        return import_module(f"masktrail.formats.{self.module_name}")


_PNG_LACKS = Detail.BARE_BOXES, Detail.SCORES
_YOLO_LACKS = Detail.IDS, Detail.SCORES, Detail.CROWDS
_MOT_LACKS = Detail.MASKS, Detail.LABELS, Detail.MODEL_LABELLED, Detail.GAPS
_MOTS_LACKS = *_PNG_LACKS, Detail.MODEL_LABELLED, Detail.GAPS

FORMATS = {
    "run": Format("run", "run", lacks=(Detail.CROWDS,)),
    "jsonl": Format("jsonl", "tracks.jsonl", Layout.FILE_FOR_EACH_VIDEO),
    "davis": Format("davis", "masks", lacks=(*_PNG_LACKS, Detail.LABELS)),
    "youtube-vos": Format("youtube_vos", "youtube-vos", lacks=_PNG_LACKS),
    "youtube-vis": Format("youtube_vis", "youtube-vis.json", Layout.FILE_OR_FOLDER),
    "youtube-vis-results": Format(
        "youtube_vis_results", "results.json", Layout.FILE, (Detail.CROWDS, Detail.BARE_BOXES, Detail.GAPS)
    ),
    "coco": Format("coco", "coco.json", Layout.FILE_OR_FOLDER),
    "coco-results": Format("coco_results", "coco-results.json", Layout.FILE, (Detail.CROWDS,)),
    "yolo": Format("yolo", "yolo", lacks=_YOLO_LACKS),
    "yolo-boxes": Format("yolo", "yolo-boxes", lacks=(Detail.MASKS, *_YOLO_LACKS)),
    "mot": Format("mot", "mot.txt", Layout.FILE_FOR_EACH_CLIP, _MOT_LACKS),
    "mots": Format("mots", "mots.txt", Layout.FILE_FOR_EACH_CLIP, _MOTS_LACKS),
    "labelme": Format("labelme", "labelme"),
    "cvat": Format("cvat", "cvat.xml", Layout.FILE_FOR_EACH_VIDEO, (Detail.GAPS,)),
    "visdrone-det": Format("visdrone_det"),
    "visdrone-mot": Format("visdrone_mot"),
    "sot": Format("sot"),
    "csv": Format("table", "tracks.csv", Layout.FILE, readable=False),
    "cutouts": Format("cutouts", "cutouts", lacks=(Detail.CROWDS,), readable=False),
    "overlay": Format("overlay", "overlay.mp4", Layout.FILE_FOR_EACH_VIDEO, readable=False),
}
READABLE = tuple(name for name, format in FORMATS.items() if format.readable)
WRITABLE = tuple(name for name, format in FORMATS.items() if format.usual_name)


def chosen(name: str, among: tuple[str, ...]) -> str:
    """The table's spelling of a format's name, which must be one of `among`."""
    spelling = name.strip().lower().replace("_", "-")
    if spelling not in among:
        raise MasktrailError(f"{name!r} is not one of the formats {', '.join(among)}")
    return spelling
