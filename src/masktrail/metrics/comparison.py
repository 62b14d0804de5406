"""How far each true object overlaps each predicted one, gathered in one pass for video AP and HOTA alike.

A sighting is one object in one frame, and a moment is one scored frame. Both, and the tracks, are numbered
through all videos. Only sightings that touch are linked, so memory follows the input and not its square.
"""

from array import array
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from masktrail.core import Box, Clip, Frame, Mask, MasktrailError, Span
from masktrail.core.boxes import shared_area
from masktrail.formats.files import warn
from masktrail.metrics.classes import Classes, assign_classes
from masktrail.metrics.pairing import pair_frames
from masktrail.metrics.presentation import Case, Timeline

Indices = NDArray[np.intp]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Side:
    """The truth or the prediction.

    `video`, `id`, `label` (the commonest), `category` (see `Classes`) and `score` (the mean) hold
    one value for each track. `track`, `moment`, `area` and `crowd` hold one for each sighting.
    """

    video: Indices
    id: list[int]
    label: list[str]
    category: Indices
    score: Floats
    track: Indices
    moment: Indices
    area: Floats
    crowd: Flags

    def total(self, values: NDArray | None = None) -> NDArray:
        """The sum of `values` over each track's sightings, by default their number."""
        return np.bincount(self.track, values, len(self.id))


@dataclass(frozen=True)
class Comparison:
    """True sighting `rows[i]` and predicted sighting `columns[i]` have `shared[i]` pixels in common.

    `video` and `frame` hold one value for each moment.
    """

    pairs: list[tuple[Clip, Clip]]
    classes: Classes
    on_masks: bool
    video: Indices
    frame: Indices
    truth: Side
    prediction: Side
    rows: Indices
    columns: Indices
    shared: Floats

    @property
    def basis(self) -> str:
        return ("masks" if self.on_masks else "boxes") + ", classes ignored" * self.classes.agnostic

    @cached_property
    def iou(self) -> Floats:
        return self.shared / (self.truth.area[self.rows] + self.prediction.area[self.columns] - self.shared)

    def case(self, moment: int, true_track: int | None, predicted_track: int | None, caption: str) -> Case:
        true_id = None if true_track is None else self.truth.id[true_track]
        predicted_id = None if predicted_track is None else self.prediction.id[predicted_track]
        return Case(self.pairs[self.video[moment]], int(self.frame[moment]), true_id, predicted_id, caption)

    def timelines(self, part: NDArray, whole: NDArray) -> dict[str, Timeline]:
        """`part / whole`, given for each moment, by video. Stills have no timeline."""
        moments = np.flatnonzero(whole)
        return {
            self.pairs[self.video[own[0]]][0].name: Timeline(
                self.frame[own].tolist(), (part[own] / whole[own]).tolist()
            )
            for own in np.split(moments, np.flatnonzero(np.diff(self.video[moments])) + 1)
            if own.size > 1
        }


def compare(
    pairs: Iterable[tuple[Clip, Clip]], frames: Span | None, classes: Collection[str], class_agnostic: bool
) -> Comparison:
    """Measure masks if every object has one, and otherwise boxes."""
    pairs = list(pairs)
    truth, prediction = _Gatherer(), _Gatherer()
    moments, links = array("q"), array("d")
    for video, (true_clip, predicted_clip) in enumerate(pairs):
        for wanted, drawn in pair_frames(true_clip, predicted_clip, frames):
            # A region to ignore is no claim that there is an object.
            drawn = replace(drawn, instances=tuple(each for each in drawn.instances if not each.crowd))
            first_row = truth.add(true_clip, video, len(moments) // 2, wanted)
            first_column = prediction.add(predicted_clip, video, len(moments) // 2, drawn)
            moments.extend((video, wanted.index))
            if wanted.instances and drawn.instances:
                links.frombytes(_touching(wanted, drawn, first_row, first_column).tobytes())
    on_masks = not (truth.lacks_mask or prediction.lacks_mask)
    if truth.has_mask and not on_masks:
        warn(f"scoring boxes, since {truth.lacks_mask or prediction.lacks_mask} has no mask")
    labels = truth.labels(), prediction.labels()
    if not truth.real_labels:
        raise MasktrailError(f"{pairs[0][0].origin if pairs else 'the truth'} has no object to score")
    true_labels = {label: label in truth.real_labels for label in labels[0]}
    assigned = assign_classes(pairs, true_labels, dict.fromkeys(labels[1]), classes, class_agnostic)
    true = truth.side(labels[0], assigned.truth, on_masks)
    found = prediction.side(labels[1], assigned.prediction, on_masks)
    if not ((true.category >= 0) & (true.total(true.crowd) < true.total())).any():
        raise MasktrailError(f"{pairs[0][0].origin} has no object of class {', '.join(classes)} to score")
    table = np.reshape(links, (-1, 4))
    table = table[table[:, 2 + on_masks] > 0]
    video_of, frame_of = np.reshape(moments, (-1, 2)).T
    rows, columns = table[:, :2].T.astype(np.intp)
    return Comparison(
        pairs, assigned, on_masks, video_of, frame_of, true, found, rows, columns, table[:, 2 + on_masks]
    )


def _touching(wanted: Frame, found: Frame, first_row: int, first_column: int) -> Floats:
    """Row, column, shared box area and shared mask area for each two instances that touch."""
    both = wanted.instances, found.instances
    boxes = _shared_areas(*([instance.box for instance in side] for side in both))
    masks = np.zeros_like(boxes)
    if all(instance.mask for side in both for instance in side):
        true_masks, found_masks = ([i.mask for i in side if i.mask] for side in both)
        # A labelled box need not hold all of its mask, so the masks' own boxes pick the candidates.
        near = _shared_areas([mask.box for mask in true_masks], [mask.box for mask in found_masks])
        for row in np.flatnonzero(near.any(axis=1)):
            candidates = np.flatnonzero(near[row])
            masks[row, candidates] = _shared_pixels(true_masks[row], [found_masks[i] for i in candidates])
    rows, columns = np.nonzero(boxes + masks)
    return np.column_stack(
        [rows + first_row, columns + first_column, boxes[rows, columns], masks[rows, columns]]
    )


def _shared_areas(first: list[Box], second: list[Box]) -> Floats:
    return shared_area(np.array(first, float)[:, None], np.array(second, float))


def _shared_pixels(mask: Mask, others: list[Mask]) -> Floats:
    """A run holds as many of the mask's pixels as lie before its stop and not before its start."""
    steps = np.diff(mask.edges, prepend=0)
    steps[::2] = 0
    before = np.interp(np.concatenate([other.edges for other in others]), mask.edges, np.cumsum(steps))
    first_runs = list(accumulate((other.edges.size // 2 for other in others[:-1]), initial=0))
    return np.add.reduceat(before[1::2] - before[::2], first_runs)


class _Gatherer:
    """One side's sightings as they stream by, without their masks."""

    def __init__(self) -> None:
        self._tracks: dict[tuple[int, int], int] = {}
        self._votes: Counter[tuple[int, str]] = Counter()
        self._sightings = array("d")
        self.real_labels: set[str] = set()
        self.has_mask = False
        self.lacks_mask = ""

    def add(self, clip: Clip, video: int, moment: int, frame: Frame) -> int:
        """Take in a frame and return the number of its first sighting."""
        first = len(self._sightings) // 6
        for instance in frame.instances:
            track = self._tracks.setdefault((video, instance.id), len(self._tracks))
            self._votes[track, instance.label] += 1
            if not instance.crowd:
                self.real_labels.add(instance.label)
            if instance.mask:
                self.has_mask = True
            elif not self.lacks_mask:
                self.lacks_mask = f"object {instance.id} in frame {frame.index} of {clip.origin}"
            x0, y0, x1, y1 = instance.box
            areas = (x1 - x0) * (y1 - y0), instance.mask.area if instance.mask else 0
            self._sightings.extend((track, moment, instance.crowd, instance.score, *areas))
        return first

    def labels(self) -> list[str]:
        commonest = {track: label for (track, label), _ in reversed(self._votes.most_common())}
        return [commonest[track] for track in range(len(commonest))]

    def side(self, labels: list[str], places: dict[str, int], on_masks: bool) -> Side:
        table = np.reshape(self._sightings, (-1, 6))
        track, moment, crowd = table[:, :3].T.astype(np.intp)
        # Rounding keeps equal scores equal, whatever the length of the sum.
        score = np.round(np.bincount(track, table[:, 3]) / np.bincount(track), 10)
        video = np.array([video for video, _ in self._tracks], np.intp)
        ids = [id for _, id in self._tracks]
        category = np.array([places[label] for label in labels], np.intp)
        return Side(video, ids, labels, category, score, track, moment, table[:, 4 + on_masks], crowd > 0)
