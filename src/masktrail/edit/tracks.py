"""Changing which object a stored mask belongs to."""

from dataclasses import replace

from masktrail.core import Instance
from masktrail.edit.drawing import as_prompt, instances_in
from masktrail.follow.prompt_files import to_json
from masktrail.store import EditableRun


def merge(run: EditableRun, kept: int, other: int, frames: range) -> None:
    """Make two objects one. In a frame that shows both, it gets the pixels of both."""
    own, others = set(run.frames_with(kept)), set(run.frames_with(other))
    anchors = {*run.anchors(kept), *run.anchors(other)}
    # That one of the two is absent from a frame says nothing of the whole.
    for id_, shown in (kept, own), (other, others):
        for index in set(run.anchors(id_)) - shown:
            if index in own or index in others:
                run.put_prompt(index, id_, None)
    for index in own & others:
        items = instances_in(run, index)
        both = _joined(items[kept], items[other])
        run.put_instance(index, other, both)
        run.put_prompt(index, other, to_json(as_prompt(both)) if index in anchors else None)
    run.reassign({other: kept}, frames)


def _joined(first: Instance, second: Instance) -> Instance:
    corners = list(zip(first.box, second.box, strict=True))
    return replace(
        first,
        box=(min(corners[0]), min(corners[1]), max(corners[2]), max(corners[3])),
        mask=first.mask | second.mask if first.mask and second.mask else first.mask or second.mask,
        score=min(first.score, second.score),
        model_labelled=first.model_labelled or second.model_labelled,
    )
