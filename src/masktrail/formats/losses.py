"""Leaving out what a format cannot hold, and saying so."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum

from masktrail.core import Clip, Frame, Instance, MasktrailError, Replay
from masktrail.core.frame import DEFAULT_LABEL
from masktrail.formats.files import warn
from masktrail.store import RUN_FILE

_KEEP_PARTIAL = "run", "davis", "youtube-vos", "overlay"
"""The formats from which training does not learn that what is unlabelled is background."""


class Detail(Enum):
    """What labels may carry, in the words that a warning uses."""

    MASKS = "masks"
    BARE_BOXES = "boxes without masks"
    IDS = "track ids"
    LABELS = "class names"
    SCORES = "scores"
    CROWDS = "crowd regions"
    MODEL_LABELLED = "the model-labelled mark"
    GAPS = "which frames are unlabelled"
    PARTIAL = "the fact that other objects are unlabelled (train on it with --labels partial)"


class Losses:
    """What changes on the way into `format`. Each kind of change is told once, however often it happens."""

    def __init__(self, format: str, lacks: tuple[Detail, ...]) -> None:
        self._format, self._lacks = format, lacks
        self._left_out: set[Detail] = set()
        self._counts: Counter[str] = Counter()
        self._first_places: dict[str, str] = {}

    def fit(self, clip: Clip) -> Clip:
        """The clip as the writer can take it."""
        if clip.complete is not None and clip.origin.name == RUN_FILE and self._format not in _KEEP_PARTIAL:
            self._left_out.add(Detail.PARTIAL)

        def frames() -> Iterator[Frame]:
            for position, frame in enumerate(clip.frames):
                if frame.index > position and Detail.GAPS in self._lacks:
                    self._left_out.add(Detail.GAPS)
                kept = (self._fit(item, clip, frame) for item in frame.instances)
                yield replace(frame, instances=tuple(item for item in kept if item))

        return replace(clip, frames=Replay(frames)) if self._lacks else clip

    def note(self, change: str, clip: Clip, frame: Frame | None = None) -> None:
        """Record a change that a writer has had to make."""
        self._counts[change] += 1
        place = f"{clip.name}, frame {frame.index}" if frame and not clip.still else clip.name
        self._first_places.setdefault(change, place)

    def report_changes(self) -> None:
        for change, count in self._counts.items():
            more = f", and {count - 1} more" if count > 1 else ""
            warn(f"{change} ({self._first_places[change]}{more})")

    def report_left_out(self) -> None:
        if names := [detail.value for detail in Detail if detail in self._left_out]:
            warn(f"left out, as {self._format} cannot hold them: {', '.join(names)}")

    def _fit(self, item: Instance, clip: Clip, frame: Frame) -> Instance | None:
        lost = {detail for detail in self._lacks if _has(item, detail, clip)}
        if item.crowd and lost & {Detail.CROWDS, Detail.BARE_BOXES}:
            self._left_out.add(Detail.CROWDS)
            return None
        if Detail.BARE_BOXES in lost:
            raise MasktrailError(
                f"{self._format} holds only masks, and object {item.id} in frame {frame.index} of "
                f"{clip.origin} is only a box; --add-masks has SAM 2.1 draw them"
            )
        self._left_out |= lost
        return replace(item, mask=None) if Detail.MASKS in lost else item


def _has(item: Instance, detail: Detail, clip: Clip) -> bool:
    match detail:
        case Detail.MASKS:
            return item.mask is not None
        case Detail.BARE_BOXES:
            return item.mask is None
        case Detail.IDS:
            return not clip.still
        case Detail.LABELS:
            return item.label != DEFAULT_LABEL and not item.crowd
        case Detail.SCORES:
            return item.score != 1
        case Detail.CROWDS:
            return item.crowd
        case Detail.MODEL_LABELLED:
            return item.model_labelled
    return False
