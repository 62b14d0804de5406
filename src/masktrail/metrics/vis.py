"""Video instance segmentation: AP and AR of whole tracks, and what the errors cost."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import Any

import numpy as np

from masktrail.core import Clip, Span
from masktrail.formats.files import warn
from masktrail.metrics.average_precision import SIZES, Curves, curves_by_size
from masktrail.metrics.comparison import Floats, compare
from masktrail.metrics.error_analysis import ERROR_TYPES, ErrorAnalysis, Verdict, analyse_errors
from masktrail.metrics.presentation import WORST_CASES, Case, Figures, Table, Timeline
from masktrail.metrics.track_overlap import TrackOverlaps


@dataclass(frozen=True)
class VisScores:
    """`curves` is keyed "all", "small", "medium" and "large", and its classes follow `classes`."""

    method: str
    classes: list[str]
    curves: dict[str, Curves]
    errors: ErrorAnalysis
    timelines: dict[str, Timeline]
    worst_cases: list[Case]
    timeline_meaning = "Mean IoU of the frame's objects, each with the track that fits it best over the video"

    @property
    def summary(self) -> Figures:
        """AP, AP50, AP75, AR1, AR10 and AR100."""
        return _figures(self.curves["all"], slice(None))

    def tables(self) -> list[Table]:
        everything = self.curves["all"]
        by_size = {
            size: {**_figures(curves, slice(None)), "Objects": sum(curves.objects)}
            for size, curves in self.curves.items()
            if size != "all"
        }
        by_class = {
            name: {**_figures(everything, category), "Objects": everything.objects[category]}
            for category, name in enumerate(self.classes)
            if everything.objects[category]
        }
        errors = {e: {"Count": self.errors.counts[e], "AP50 lost": self.errors.costs[e]} for e in ERROR_TYPES}
        return [
            Table("By size", "Size", by_size),
            Table("Errors", "Error", errors),
            Table("By class", "Class", by_class),
        ]

    def to_json(self) -> dict[str, Any]:
        """As in the YouTube-VIS tool, -1 stands for no ground truth."""
        summary = dict(self.summary)
        for size in list(SIZES)[1:]:
            ap, *_, ar = _figures(self.curves[size], slice(None)).values()
            summary |= {f"AP{size[0]}": ap, f"AR{size[0]}": ar}
        by_class = {
            name: _mean(ap) for name, ap in zip(self.classes, self.curves["all"].precision, strict=True)
        }
        return {
            "summary": {name: -1.0 if value is None else value for name, value in summary.items()},
            "per_category_AP": {name: -1.0 if value is None else value for name, value in by_class.items()},
            "tive": {
                "AP50": self.errors.ap50,
                "counts": self.errors.counts,
                "delta_AP": self.errors.costs,
                "special_delta_AP": self.errors.totals,
            },
        }


def score_vis(
    pairs: Iterable[tuple[Clip, Clip]],
    *,
    frames: Span | None = None,
    classes: Collection[str] = (),
    class_agnostic: bool = False,
    max_tracks: int = 100,
) -> VisScores:
    """Score (truth, prediction) pairs on masks or, if any object has none, on boxes.

    `classes` keeps only the classes named, where "car+van" makes one of two. `class_agnostic` then lets any
    class match any other. The benchmarks count a video's best 100 tracks, which `max_tracks` raises.
    """
    comparison = compare(pairs, frames, classes, class_agnostic)
    overlaps = TrackOverlaps.of(comparison)
    counts = np.bincount(comparison.prediction.video[overlaps.ranking], minlength=1)
    if counts.max() > max_tracks:
        truth, prediction = comparison.pairs[counts.argmax()]
        warn(
            f"{prediction.origin} has {counts.max()} tracks for {truth.name}; as in the benchmarks, AP takes "
            f"the best {max_tracks} of each class and the errors {max_tracks} in all; raise --max-tracks"
        )
    errors = analyse_errors(overlaps, max_tracks)
    return VisScores(
        f"Video AP on {comparison.basis}",
        comparison.classes.names,
        curves_by_size(overlaps, max_tracks),
        errors,
        _timelines(overlaps),
        [_case(overlaps, verdict) for verdict in _worst(overlaps, errors)],
    )


def _figures(curves: Curves, category: int | slice) -> Figures:
    precision, recall = curves.precision[category], curves.recall[category]
    return {
        "AP": _mean(precision),
        "AP50": _mean(precision[..., 0, :]),
        "AP75": _mean(precision[..., 5, :]),
        **{f"AR{limit}": _mean(recall[..., column]) for column, limit in enumerate(curves.limits)},
    }


def _mean(values: Floats) -> float | None:
    return None if np.isnan(values).all() else float(np.nanmean(values))


def _timelines(overlaps: TrackOverlaps) -> dict[str, Timeline]:
    comparison, true = overlaps.comparison, overlaps.comparison.truth
    links = np.flatnonzero(overlaps.same_class & overlaps.wanted[overlaps.truth])
    links = links[np.argsort(-overlaps.iou[links])]
    best = np.isin(overlaps.link, links[np.unique(overlaps.truth[links], return_index=True)[1]])
    moments = comparison.frame.size
    return comparison.timelines(
        np.bincount(true.moment[comparison.rows], comparison.iou * best, moments),
        np.bincount(true.moment, overlaps.wanted[true.track], moments),
    )


def _worst(overlaps: TrackOverlaps, analysis: ErrorAnalysis) -> list[Verdict]:
    """The surest false predictions and the largest missed objects, from each type in turn, dearest first."""
    volume = overlaps.comparison.truth.total(overlaps.comparison.truth.area)
    by_type = {
        error: [verdict for verdict in analysis.errors if verdict.error == error and verdict.counts]
        for error in sorted(ERROR_TYPES, key=lambda error: -analysis.costs[error])
    }
    by_type["Miss"].sort(key=lambda verdict: -volume[verdict.truth])
    return list(islice(filter(None, chain(*zip_longest(*by_type.values()))), WORST_CASES))


def _case(overlaps: TrackOverlaps, verdict: Verdict) -> Case:
    comparison = overlaps.comparison
    true, found = comparison.truth, comparison.prediction
    wanted, drawn = true.moment[true.track == verdict.truth], found.moment[found.track == verdict.prediction]
    # A temporal error shows where one track is alone, and the others where both are present.
    moments = (np.setxor1d if verdict.error == "Temp" else np.intersect1d)(wanted, drawn)
    if not moments.size:
        moments = np.union1d(wanted, drawn)
    parts = []
    if verdict.truth is not None:
        parts.append(f"true {true.label[verdict.truth]} {true.id[verdict.truth]}")
    if (track := verdict.prediction) is not None:
        parts.append(f"predicted {found.label[track]} {found.id[track]} at score {found.score[track]:.2f}")
    caption = f"{verdict.error}: {', '.join(parts)}"
    return comparison.case(moments[moments.size // 2], verdict.truth, verdict.prediction, caption)
