"""Leaving out what a format cannot hold, and saying so."""

from collections.abc import Iterator
from dataclasses import replace

from masktrail.core import Clip, Frame, Instance, MasktrailError, Replay
from masktrail.core.frame import DEFAULT_LABEL
from masktrail.formats.files import warn
from masktrail.formats.registry import FORMATS, Detail


class Losses:
    """Watches frames on their way to the writer of `format`."""

    def __init__(self, format: str) -> None:
        self._format, self._lacks = format, FORMATS[format].lacks
        self._lost: set[Detail] = set()

    def fit(self, clip: Clip) -> Clip:
        """The clip as the writer can take it."""

        def frames() -> Iterator[Frame]:
            for frame in clip.frames:
                kept = (self._fit(item, clip, frame) for item in frame.instances)
                yield replace(frame, instances=tuple(item for item in kept if item))

        return replace(clip, frames=Replay(frames)) if self._lacks else clip

    def report(self) -> None:
        if self._lost:
            warn(
                f"left out, as {self._format} cannot hold them: {', '.join(d.value for d in Detail if d in self._lost)}"
            )

    def _fit(self, item: Instance, clip: Clip, frame: Frame) -> Instance | None:
        has = {
            Detail.MASKS: item.mask is not None,
            Detail.BARE_BOXES: item.mask is None,
            Detail.IDS: not clip.still,
            Detail.LABELS: item.label != DEFAULT_LABEL and not item.crowd,
            Detail.SCORES: item.score != 1,
            Detail.CROWDS: item.crowd,
            Detail.MODEL_LABELLED: item.model_labelled,
        }
        lost = {detail for detail in self._lacks if has[detail]}
        if item.crowd and lost & {Detail.CROWDS, Detail.BARE_BOXES}:
            self._lost.add(Detail.CROWDS)
            return None
        if Detail.BARE_BOXES in lost:
            raise MasktrailError(
                f"{self._format} holds only masks, and object {item.id} in frame {frame.index} of {clip.origin} "
                "is only a box"
            )
        self._lost |= lost
        return replace(item, mask=None) if Detail.MASKS in lost else item
