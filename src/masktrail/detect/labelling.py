"""Masks for labels that are boxes only."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path

from masktrail.core import Clip, Frame, Picture, Replay
from masktrail.formats.footage import with_pictures
from masktrail.models.sam2 import DEFAULT_MODEL, Sam2
from masktrail.models.sam2.boxes import masks_for_boxes
from masktrail.results import Progress
from masktrail.runtime import open_runtime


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
    """
    network, done = cache(lambda: Sam2(model, open_runtime(device))), count(1)
    lengths = [sum(1 for _ in clip.frames) if any(map(_bare, clip.frames)) else 0 for clip in clips]
    total = sum(lengths)

    def masked(clip: Clip) -> Clip:
        @cache
        def frames() -> list[Frame]:
            drawn = []
            for frame, picture in with_pictures(clip):
                drawn.append(_with_masks(network(), frame, picture))
                if progress:
                    progress("masking", next(done), total)
            return drawn

        return replace(clip, frames=Replay(lambda: iter(frames())))

    return [masked(clip) if length else clip for clip, length in zip(clips, lengths, strict=True)]


def _bare(frame: Frame) -> list[int]:
    return [place for place, item in enumerate(frame.instances) if item.mask is None and not item.crowd]


def _with_masks(network: Sam2, frame: Frame, picture: Picture) -> Frame:
    instances, places = list(frame.instances), _bare(frame)
    masks = masks_for_boxes(network, picture.pixels, [instances[place].box for place in places])
    for place, mask in zip(places, masks, strict=True):
        instances[place] = replace(instances[place], mask=mask, model_labelled=True)
    return replace(frame, instances=tuple(instances))
