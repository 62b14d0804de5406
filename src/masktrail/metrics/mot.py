"""Multi-object tracking: HOTA, DetA, AssA, MOTA, IDF1 and identity switches."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from masktrail.core import Clip, Span
from masktrail.metrics.classes import DISTRACTOR, IGNORED_REGION
from masktrail.metrics.comparison import Comparison, Flags, Floats, Indices, compare
from masktrail.metrics.identity import (
    ALPHAS,
    MATCH_IOU,
    Links,
    clear_matches,
    hota_matches,
    identity_matches,
)
from masktrail.metrics.presentation import WORST_CASES, Case, Figures, Table, Timeline


@dataclass(frozen=True)
class MotScores:
    """`summary` pools all sequences and classes, so each counts by its number of sightings."""

    method: str
    summary: Figures
    by_sequence: dict[str, Figures]
    by_class: dict[str, Figures]
    timelines: dict[str, Timeline]
    worst_cases: list[Case]
    timeline_meaning = "Matches at IoU 0.5 as a share of the frame's matches, misses and false predictions"

    def tables(self) -> list[Table]:
        tables = [
            Table("By class", "Class", self.by_class),
            Table("By sequence", "Sequence", self.by_sequence),
        ]
        return [table for table in tables if len(table.rows) > 1]

    def to_json(self) -> dict[str, Any]:
        return {"combined": self.summary, "per_sequence": self.by_sequence}


def score_mot(
    pairs: Iterable[tuple[Clip, Clip]],
    *,
    frames: Span | None = None,
    classes: Collection[str] = (),
    class_agnostic: bool = False,
) -> MotScores:
    """Score (truth, prediction) pairs on masks or, if any object has none, on boxes.

    `classes` keeps only the classes named, where "car+van" makes one of two. `class_agnostic` then lets any
    class match any other.
    """
    comparison = compare(pairs, frames, classes, class_agnostic)
    true, found = comparison.truth, comparison.prediction
    links, wanted, offered = _without_ignored(comparison)
    lengths = true.total(wanted), found.total(offered)
    moments, videos = comparison.frame.size, len(comparison.pairs)
    matched, lost, tallies = np.zeros(moments), lengths[0].copy(), {}
    switches: list[tuple[int, int, int]] = []

    def by_video(moment: Indices, weights: Floats | None = None) -> np.ndarray:
        return np.bincount(comparison.video[moment], weights, videos)

    for category in np.union1d(true.category[true.track[wanted]], found.category[found.track[offered]]):
        own = links.where(true.category[links.truth] == category)
        true_moments = true.moment[wanted & (true.category == category)[true.track]]
        found_moments = found.moment[offered & (found.category == category)[found.track]]
        busy = np.bincount(true_moments, minlength=moments) * np.bincount(found_moments, minlength=moments)
        clear, switched = clear_matches(own, np.cumsum(busy > 0))
        hota, association = hota_matches(own, *lengths)
        counted = true_moments, found_moments, clear.moment, switched.moment, identity_matches(own).moment
        tallies[comparison.classes.names[category]] = np.array(
            [by_video(moment) for moment in counted]
            + [by_video(hota.moment[row > 0]) for row in association]
            + [by_video(hota.moment, row) for row in association]
        )
        matched += np.bincount(clear.moment, minlength=moments)
        lost -= np.bincount(clear.truth, minlength=lost.size)
        switches += zip(switched.moment, switched.truth, switched.prediction, strict=True)
    pooled = np.sum(list(tallies.values()), axis=0)
    present = np.bincount(true.moment, wanted, moments) + np.bincount(found.moment, offered, moments)
    return MotScores(
        f"Tracking scores on {comparison.basis}",
        _figures(pooled.sum(axis=1)),
        {truth.name: _figures(tally) for (truth, _), tally in zip(comparison.pairs, pooled.T, strict=True)},
        {name: _figures(tally.sum(axis=1)) for name, tally in tallies.items()},
        comparison.timelines(matched, present - matched),
        _worst_cases(links, switches, lost),
    )


def _without_ignored(comparison: Comparison) -> tuple[Links, Flags, Flags]:
    """The links, true sightings and predicted sightings that count.

    A prediction is left out if it matches a distractor, or if it matches no real object and most of it lies
    in crowds or ignored regions.
    """
    true, found = comparison.truth, comparison.prediction
    links = Links(comparison, comparison.rows, comparison.columns, comparison.iou)
    wanted = (true.category >= 0)[true.track] & ~true.crowd
    offered = ((found.category >= 0) & (found.category < comparison.classes.known))[found.track]
    same_class = true.category[links.truth] == found.category[links.prediction]
    ignored = (true.crowd[links.rows] & same_class) | (true.category[links.truth] == IGNORED_REGION)
    inside = np.bincount(links.columns, comparison.shared * ignored, offered.size) > found.area / 2
    if (true.category == DISTRACTOR).any():
        matches = _closest(links)
        offered[matches.columns[true.category[matches.truth] == DISTRACTOR]] = False
    links = links.where(same_class & wanted[links.rows])
    if inside.any():
        inside[_closest(links).columns] = False
    offered &= ~inside
    return links.where(offered[links.columns]), wanted, offered


def _closest(links: Links) -> Links:
    close = links.where(links.iou >= MATCH_IOU)
    return close.match(close.iou)


def _figures(tally: Floats) -> Figures:
    true, predicted, matched, switches, identified = tally[:5]
    hits, association = tally[5:].reshape(2, ALPHAS.size)
    det_a, ass_a = hits / np.maximum(true + predicted - hits, 1), association / np.maximum(hits, 1)
    return {
        "HOTA": float(np.sqrt(det_a * ass_a).mean()),
        "DetA": float(det_a.mean()),
        "AssA": float(ass_a.mean()),
        "MOTA": float((2 * matched - predicted - switches) / true) if true else 0.0,
        "IDF1": float(2 * identified / max(true + predicted, 1)),
        "IDSW": int(switches),
    }


def _worst_cases(links: Links, switches: list[tuple[int, int, int]], lost: Floats) -> list[Case]:
    """Identity switches, spread over the videos, and the objects that went unmatched for longest."""
    comparison, true = links.comparison, links.comparison.truth
    shown = sorted(switches)[:: max(len(switches) // (WORST_CASES // 2), 1)][: WORST_CASES // 2]
    cases = []
    for moment, track, partner in shown:
        caption = f"Switch: true {true.id[track]} becomes predicted {comparison.prediction.id[partner]}"
        cases.append(comparison.case(moment, track, partner, caption))
    for track in np.argsort(-lost, kind="stable")[: min(WORST_CASES - len(cases), np.count_nonzero(lost))]:
        moments = true.moment[true.track == track]
        alone = np.setdiff1d(moments, links.moment[(links.truth == track) & (links.iou >= MATCH_IOU)])
        caption = f"Lost: true {true.id[track]}, in {lost[track]:.0f} of its {moments.size} frames"
        cases.append(
            comparison.case(alone[alone.size // 2] if alone.size else moments[0], track, None, caption)
        )
    return cases
