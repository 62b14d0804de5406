"""The fields that the JSON formats share: run-length masks, boxes, and an instance's optional marks."""

from collections.abc import Iterable, Sequence
from typing import Any

from masktrail.core import Box, Instance, Mask, Size
from masktrail.formats.limits import frame_size


def short(value: float) -> float:
    """A coordinate without the noise of float arithmetic, and without a point if it is whole."""
    rounded = round(float(value), 6)
    return int(rounded) if rounded.is_integer() else rounded


def from_xywh(values: Sequence[Any]) -> Box:
    if len(values) != 4:
        raise ValueError(f"a box has 4 numbers, not {len(values)}")
    x, y, width, height = map(float, values)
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
    from pycocotools import mask as coco

    polygons = [[float(value) for value in polygon] for polygon in segmentation]
    # pycocotools walks along every edge and trusts its input.
    if any(len(polygon) % 2 or not all(abs(value) < 1e5 for value in polygon) for polygon in polygons):
        raise ValueError("a polygon is not a list of x, y pairs near the frame")
    polygons = [polygon for polygon in polygons if len(polygon) >= 6]
    return (
        Mask.from_rle(size, coco.merge(coco.frPyObjects(polygons, *size))["counts"].decode())
        if polygons
        else None
    )


def marks(item: Instance) -> dict[str, Any]:
    """The keys that an annotation has only where they say something."""
    score = {} if item.score == 1 else {"score": float(item.score)}
    return score | ({"model_labelled": True} if item.model_labelled else {})


def checked(instances: Iterable[Instance]) -> tuple[Instance, ...]:
    """A frame's instances, in which no object may come twice."""
    by_id: dict[int, Instance] = {}
    for item in instances:
        if by_id.setdefault(item.id, item) is not item:
            raise ValueError(f"id {item.id} is used twice in one frame")
    return tuple(by_id.values())
