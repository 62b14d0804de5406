"""Masks for labels that are boxes only."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path

from platformdirs import user_cache_path

from masktrail.core import Clip, Frame, Mask, Picture, Replay
from masktrail.formats.footage import with_pictures
from masktrail.formats.staging import staged
from masktrail.models.hub import Checkpoint
from masktrail.models.sam2 import DEFAULT_MODEL, Sam2
from masktrail.models.sam2.boxes import masks_for_boxes
from masktrail.results import Progress
from masktrail.runtime import Key, open_runtime


def add_masks(
    clips: Sequence[Clip],
    *,
    model: str | Path = DEFAULT_MODEL,
    device: str = "auto",
    progress: Progress | None = None,
) -> list[Clip]:
    """The clips with a mask from SAM 2.1, marked model-labelled, for each box that has none.

    Boxes stay as they are. A crowd gets no mask: it is a region, and SAM 2.1 would outline one thing in it.
    A clip's masks are drawn when its frames are first read, so a writer can refuse its path before that.
    They are kept in the user's cache, so the same pixels and boxes are not outlined twice.
    """
    network, done = cache(lambda: Sam2(model, open_runtime(device, model=model))), count(1)
    weights = cache(lambda: Checkpoint.find(model).key())
    lengths = [sum(1 for _ in clip.frames) if any(map(_bare, clip.frames)) else 0 for clip in clips]
    total = sum(lengths)

    def masked(clip: Clip) -> Clip:
        @cache
        def frames() -> list[Frame]:
            drawn = []
            for frame, picture in with_pictures(clip):
                drawn.append(_with_masks(network, weights(), frame, picture))
                if progress:
                    progress("masking", next(done), total)
            return drawn

        return replace(clip, frames=Replay(lambda: iter(frames())))

    return [masked(clip) if length else clip for clip, length in zip(clips, lengths, strict=True)]


def _bare(frame: Frame) -> list[int]:
    return [place for place, item in enumerate(frame.instances) if item.mask is None and not item.crowd]


def _with_masks(network: Callable[[], Sam2], weights: Key, frame: Frame, picture: Picture) -> Frame:
    instances, places = list(frame.instances), _bare(frame)
    if not places:
        return frame
    boxes = [instances[place].box for place in places]
    name = hashlib.sha256(repr((weights, boxes, picture.size)).encode() + picture.pixels.tobytes())
    file = user_cache_path("masktrail") / "masks" / f"{name.hexdigest()[:32]}.json"
    if not file.exists():
        masks = masks_for_boxes(network(), picture.pixels, boxes)
        with staged(file) as new:
            new.write_text(json.dumps([mask.to_rle()["counts"] for mask in masks]))
    for place, counts in zip(places, json.loads(file.read_bytes()), strict=True):
        mask = Mask.from_rle(picture.size, counts)
        instances[place] = replace(instances[place], mask=mask, model_labelled=True)
    return replace(frame, instances=tuple(instances))
