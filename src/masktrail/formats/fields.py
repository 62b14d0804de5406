"""The fields that the JSON formats share: run-length masks, boxes, and an instance's optional marks."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pycocotools import mask as coco

from masktrail.core import Box, Instance, Mask, MasktrailError, Size
from masktrail.core.frame import DEFAULT_LABEL
from masktrail.formats.limits import frame_size


def short(value: float) -> float:
    """A coordinate without the noise of float arithmetic, and without a point if it is whole."""
    rounded = round(float(value), 6)
    return int(rounded) if rounded.is_integer() else rounded


def four_numbers(values: Sequence[Any]) -> Box:
    if len(values) != 4:
        raise ValueError(f"a box has 4 numbers, not {len(values)}")
    return float(values[0]), float(values[1]), float(values[2]), float(values[3])


def from_xywh(values: Sequence[Any]) -> Box:
    x, y, width, height = four_numbers(values)
    if width < 0 or height < 0:
        raise ValueError(f"a box cannot be {width:g} wide and {height:g} high")
    return x, y, x + width, y + height


def to_xywh(box: Box) -> list[float]:
    return [short(box[0]), short(box[1]), short(box[2] - box[0]), short(box[3] - box[1])]


def area(item: Instance) -> float:
    """The mask's pixels or, without a mask, the box's."""
    x0, y0, x1, y1 = item.box
    return item.mask.area if item.mask else short((x1 - x0) * (y1 - y0))


def from_segmentation(segmentation: Any, size: Size | None) -> Mask | None:
    """A mask from COCO's run lengths or polygons, which must fit a frame of `size` if that is known."""
    if not segmentation:
        return None
    if isinstance(segmentation, dict):
        own = frame_size(*segmentation["size"])
        if size is not None and own != size:
            raise ValueError(f"a mask is {own[1]}x{own[0]} pixels, but its frame is {size[1]}x{size[0]}")
        return Mask.from_rle(own, segmentation["counts"])
    if size is None:
        raise ValueError("a polygon needs the frame's size, which is not given")
    # Some tools leave out the list around a single polygon.
    nested = segmentation if isinstance(segmentation[0], list) else [segmentation]
    polygons = [[float(value) for value in polygon] for polygon in nested]
    # pycocotools walks along every edge and trusts its input.
    if any(len(polygon) % 2 or not all(abs(value) < 1e5 for value in polygon) for polygon in polygons):
        raise ValueError("a polygon is not a list of x, y pairs near the frame")
    polygons = [polygon for polygon in polygons if len(polygon) >= 6]
    return (
        Mask.from_rle(size, coco.merge(coco.frPyObjects(polygons, *size))["counts"].decode())
        if polygons
        else None
    )


def flags(item: Instance) -> dict[str, bool]:
    """Those of an instance's flags that are set."""
    return {key: True for key, on in (("crowd", item.crowd), ("model_labelled", item.model_labelled)) if on}


def label_of(value: Any) -> str:
    """A class name without the spaces around it. A missing one is the default."""
    text = "" if value is None else str(value)
    # JSON can spell half of a character, which no other file can store.
    return text.encode(errors="replace").decode().strip() or DEFAULT_LABEL


def score_of(entry: dict[str, Any]) -> float:
    """An annotation's score, which is 1 where it has none."""
    return 1.0 if entry.get("score") is None else float(entry["score"])


def check_scored(path: Path, results: Sequence[Any]) -> None:
    """Results are ranked by score, so one that lacks it among those that have it is a fault."""
    unscored = [
        n for n, entry in enumerate(results, 1) if isinstance(entry, dict) and entry.get("score") is None
    ]
    if 0 < len(unscored) < len(results):
        raise MasktrailError(f"{path}, result {unscored[0]}: 'score' is missing")


def checked(instances: Iterable[Instance]) -> tuple[Instance, ...]:
    """A frame's instances, in which no object may come twice."""
    by_id: dict[int, Instance] = {}
    for item in instances:
        if by_id.setdefault(item.id, item) is not item:
            raise ValueError(f"id {item.id} is used twice in one frame")
    return tuple(by_id.values())
