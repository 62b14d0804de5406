"""Average precision and recall of whole tracks, by the rules of the YouTube-VIS benchmark."""

from dataclasses import dataclass

import numpy as np

from masktrail.metrics.comparison import Flags, Floats, Side
from masktrail.metrics.track_overlap import TrackOverlaps

THRESHOLDS = np.linspace(0.5, 0.95, 10)
RECALLS = np.linspace(0, 1, 101)
SIZES = {"all": (0, np.inf), "small": (0, 128**2), "medium": (128**2, 256**2), "large": (256**2, np.inf)}
"""Bounds on a track's mean area, both included."""


@dataclass(frozen=True)
class Curves:
    """`precision` is (class, threshold, recall) and `recall` is (class, threshold, one of `limits`).

    `objects` counts each class's true tracks. A class without any holds NaN.
    """

    precision: Floats
    recall: Floats
    objects: list[int]
    limits: tuple[int, ...]


def curves_by_size(overlaps: TrackOverlaps, max_tracks: int) -> dict[str, Curves]:
    """The curves for each of `SIZES`, from the best `max_tracks` of each class in each video."""
    true, found = overlaps.comparison.truth, overlaps.comparison.prediction
    class_count = len(overlaps.comparison.classes.names)
    places = overlaps.places(found.video * class_count + found.category)
    ranking, within = overlaps.ranking[places < max_tracks], places[places < max_tracks]
    limits, curves = (1, 10, max_tracks), {}
    for size, bounds in SIZES.items():
        wanted = overlaps.wanted & _sized(true, *bounds)
        hit, ignored = match_tracks(overlaps, ranking.tolist(), wanted)
        counted = hit | (~ignored & _sized(found, *bounds) & ~overlaps.excused)
        objects = np.bincount(true.category[wanted], minlength=class_count)
        precision = np.full((class_count, THRESHOLDS.size, RECALLS.size), np.nan)
        recall = np.full((class_count, THRESHOLDS.size, len(limits)), np.nan)
        for category in np.flatnonzero(objects):
            own = found.category[ranking] == category
            hits, counts = hit[:, ranking[own]], counted[:, ranking[own]]
            for level in range(THRESHOLDS.size):
                precision[category, level] = precision_at(
                    RECALLS, hits[level, counts[level]], objects[category]
                )
            for column, limit in enumerate(limits):
                recall[category, :, column] = hits[:, within[own] < limit].sum(axis=1) / objects[category]
        curves[size] = Curves(precision, recall, objects.tolist(), limits)
    return curves


def precision_at(recalls: Floats, hits: Flags, objects: int) -> Floats:
    """The best precision at or beyond each recall, for predictions in falling order of score."""
    found = np.cumsum(hits)
    envelope = np.maximum.accumulate((found / np.arange(1, found.size + 1))[::-1])[::-1]
    return np.append(envelope, 0)[np.searchsorted(found / objects, recalls)]


def _sized(side: Side, least: float, most: float) -> Flags:
    area = side.total(side.area) / np.maximum(side.total(side.area > 0), 1)
    return (least <= area) & (area <= most)


def match_tracks(overlaps: TrackOverlaps, ranking: list[int], wanted: Flags) -> tuple[Flags, Flags]:
    """Which predicted tracks take a wanted true track, and which take another: both (threshold, track).

    The best prediction chooses first. It prefers a wanted track, then the higher IoU, then the later track.
    """
    close = overlaps.same_class & (overlaps.iou >= THRESHOLDS[0])
    truth, prediction, iou = overlaps.truth[close], overlaps.prediction[close], overlaps.iou[close]
    order = np.lexsort((np.array(overlaps.comparison.truth.id)[truth], iou, wanted[truth]))[::-1]
    choices: dict[int, list[tuple[int, float]]] = {}
    for chooser, *choice in zip(
        *(values[order].tolist() for values in (prediction, truth, iou)), strict=True
    ):
        choices.setdefault(chooser, []).append(tuple(choice))
    choosers = [track for track in ranking if track in choices]
    chosen = np.full((THRESHOLDS.size, overlaps.excused.size), -1)
    crowd = overlaps.crowd.tolist()
    for row, threshold in zip(chosen, THRESHOLDS.tolist(), strict=True):
        taken = set()
        for chooser in choosers:
            for track, overlap in choices[chooser]:
                if overlap >= threshold and (crowd[track] or track not in taken):
                    taken.add(track)
                    row[chooser] = track
                    break
    return (chosen >= 0) & wanted[chosen], (chosen >= 0) & ~wanted[chosen]
