"""Writing CVAT's XML. A video's masks are polygons, as CVAT imports only the first frame of a mask track."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from masktrail.core import Clip, Frame, Instance, Mask
from masktrail.formats.fields import short
from masktrail.formats.footage import known_size
from masktrail.formats.losses import Losses
from masktrail.formats.numbering import Categories
from masktrail.formats.polygons import CUTS, joined, outlines

_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def write(clips: Sequence[Clip], path: Path, losses: Losses) -> None:
    root = Element("annotations")
    _add_fields(root, version="1.1")
    task = SubElement(SubElement(root, "meta"), "task")
    if all(clip.still for clip in clips):
        _add_fields(task, size=len(clips), mode="annotation")
        for number, clip in enumerate(clips):
            _add_image(root, number, clip)
    else:
        _add_tracks(root, task, clips[0], losses)
    categories = Categories(clips)
    for owner in root.iterfind(".//*[@label]"):
        categories.number(owner.attrib["label"])
    _add_labels(task, categories.names.values())
    for element in root.iter():
        texts = element.text or "", *element.attrib.values()
        if any(map(_NOT_XML.search, texts)):
            losses.note("XML cannot hold control characters, so names have spaces for them", clips[0])
            element.text = _NOT_XML.sub(" ", texts[0])
            element.attrib = {key: _NOT_XML.sub(" ", value) for key, value in element.attrib.items()}
    indent(root)
    ElementTree(root).write(path, "utf-8", xml_declaration=True)


def _add_image(root: Element, number: int, clip: Clip) -> None:
    [frame] = clip.frames
    height, width = known_size(clip, frame)
    image = _add(root, "image", id=number, name=frame.name or f"{clip.name}.jpg", width=width, height=height)
    for item in frame.instances:
        kind, geometry = ("mask", _runs(item.mask)) if item.mask and item.mask.area else ("box", _box(item))
        _add_shape(image, kind, item, {"label": item.label, "source": _source(item)} | geometry)


def _add_tracks(root: Element, task: Element, clip: Clip, losses: Losses) -> None:
    """A track has one class and one kind of shape, so an object that changes has several, with one id."""
    tracks: dict[tuple[int, str, str, str], Element] = {}
    before: dict[tuple[int, str, str, str], tuple[Instance, dict[str, Any]]] = {}
    last: Frame | None = None
    for frame in clip.frames:
        now = {}
        for item in frame.instances:
            kind, geometry = _outline(item, clip, frame, losses)
            now[item.id, item.label, _source(item), kind] = item, geometry
        for key, (item, geometry) in before.items():
            if last and (key not in now or frame.index > last.index + 1):
                _add_shape(
                    tracks[key],
                    key[3],
                    item,
                    {"frame": last.index + 1, "keyframe": 1, "outside": 1} | geometry,
                )
        for key, (item, geometry) in now.items():
            if key not in tracks:
                tracks[key] = _add(root, "track", id=item.id - 1, label=item.label, source=_source(item))
            _add_shape(
                tracks[key], key[3], item, {"frame": frame.index, "keyframe": 1, "outside": 0} | geometry
            )
        before, last = now, frame
    length = last.index + 1 if last else 0
    _add_fields(task, name=clip.name, size=length, mode="interpolation", start_frame=0, stop_frame=length - 1)
    if last and last.size:
        _add_fields(SubElement(task, "original_size"), width=last.size[1], height=last.size[0])


def _outline(item: Instance, clip: Clip, frame: Frame, losses: Losses) -> tuple[str, dict[str, Any]]:
    if not (item.mask and item.mask.area):
        return "box", _box(item)
    parts, holes = outlines(item.mask)
    if holes or len(parts) > 1:
        losses.note(CUTS, clip, frame)
    return "polygon", {"points": ";".join(f"{x:.2f},{y:.2f}" for x, y in joined(parts).tolist())}


def _box(item: Instance) -> dict[str, Any]:
    return dict(zip(("xtl", "ytl", "xbr", "ybr"), map(short, item.box), strict=True))


def _runs(mask: Mask) -> dict[str, Any]:
    x0, y0, x1, y1 = mask.box
    runs = ", ".join(map(str, Mask.from_array(mask.crop().T).run_lengths().tolist()))
    return {"rle": runs, "left": x0, "top": y0, "width": x1 - x0, "height": y1 - y0}


def _source(item: Instance) -> str:
    return "auto" if item.model_labelled else "file"


def _add_shape(parent: Element, kind: str, item: Instance, attributes: dict[str, Any]) -> None:
    shape = _add(parent, kind, **attributes, occluded=0, z_order=0)
    if item.score != 1:
        SubElement(shape, "attribute", name="score").text = str(float(item.score))
    if item.crowd:
        SubElement(shape, "attribute", name="crowd").text = "true"


def _add_labels(task: Element, names: Iterable[str]) -> None:
    labels = SubElement(task, "labels")
    for name in names:
        _add_fields(label := SubElement(labels, "label"), name=name, type="any")
        attributes = SubElement(label, "attributes")
        for key, kind, default in ("score", "text", "1"), ("crowd", "checkbox", "false"):
            fields = {"name": key, "mutable": True, "input_type": kind, "default_value": default}
            _add_fields(SubElement(attributes, "attribute"), **fields, values=default)


def _add(parent: Element, tag: str, **attributes: object) -> Element:
    return SubElement(parent, tag, {key: str(value) for key, value in attributes.items()})


def _add_fields(parent: Element, **fields: object) -> None:
    for tag, value in fields.items():
        SubElement(parent, tag).text = str(value)
