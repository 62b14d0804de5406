"""The seven error types of the HT-VIS paper's section 4.5, counted as the TIVE toolbox does."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from masktrail.metrics.average_precision import precision_at
from masktrail.metrics.track_overlap import TrackOverlaps

ERROR_TYPES = {
    "Cls": "right object, wrong class",
    "Dupe": "a second track on an object already found",
    "Spat": "right object and frames, poor outline",
    "Temp": "right object in too few frames",
    "Both": "wrong class and poor overlap",
    "Bkg": "no object there",
    "Miss": "an object that nothing found",
}
_FOREGROUND, _BACKGROUND, _TEMPORAL = 0.5, 0.1, 0.7
_FIXABLE = ("Cls", "Spat", "Temp")
# Not `RECALLS`: the two tools round a few of these points differently, which shows in the third decimal.
_RECALLS = np.arange(101) / 100


@dataclass(frozen=True)
class Verdict:
    """One predicted track, or a missed true one. `error` is None for a hit.

    `truth` is the true track concerned. `counts` is False where a crowd absorbs the prediction, and `fixes`
    says that mending the error would make a hit of it.
    """

    error: str | None
    prediction: int | None
    truth: int | None
    category: int
    counts: bool = True
    fixes: bool = False


@dataclass(frozen=True)
class ErrorAnalysis:
    """`costs` is the AP50 gained by mending one type alone, and `totals` that for FalsePos and FalseNeg."""

    ap50: float
    counts: dict[str, int]
    costs: dict[str, float]
    totals: dict[str, float]
    errors: list[Verdict]


def analyse_errors(overlaps: TrackOverlaps, max_tracks: int) -> ErrorAnalysis:
    """Give each false prediction and each missed object its type, and find what each type costs."""
    categories = overlaps.comparison.truth.category.tolist()
    verdicts = _judge(overlaps, max_tracks)
    claimed = {verdict.truth for verdict in verdicts if verdict.fixes or not verdict.error}
    wanted = np.flatnonzero(overlaps.wanted).tolist()
    missed = [Verdict("Miss", None, track, categories[track]) for track in wanted if track not in claimed]
    objects = Counter(categories[track] for track in wanted)
    hits = [verdict for verdict in verdicts if not verdict.error]
    errors = [verdict for verdict in verdicts if verdict.error] + missed

    def mended(error: str) -> list[Verdict]:
        return [
            Verdict(None, v.prediction, v.truth, categories[v.truth or 0]) if v.error == error else v
            for v in verdicts
            if v.error != error or v.fixes
        ]

    mean_ap = partial(_mean_ap, known=overlaps.comparison.classes.known)
    ap50 = mean_ap(verdicts, objects)
    gains = {error: mean_ap(mended(error), objects) for error in ERROR_TYPES if error != "Miss"}
    gains["Miss"] = mean_ap(verdicts, objects - Counter(verdict.category for verdict in missed))
    totals = {
        "FalsePos": mean_ap(hits + [verdict for verdict in verdicts if verdict.error], objects) - ap50,
        "FalseNeg": mean_ap(verdicts, Counter(verdict.category for verdict in hits)) - ap50,
    }
    counts = {error: sum(verdict.error == error for verdict in errors) for error in ERROR_TYPES}
    return ErrorAnalysis(ap50, counts, {e: max(ap - ap50, 0.0) for e, ap in gains.items()}, totals, errors)


def _judge(overlaps: TrackOverlaps, max_tracks: int) -> list[Verdict]:
    """A verdict on each video's best `max_tracks` predictions, the best first."""
    found = overlaps.comparison.prediction
    truth, iou, same_class = overlaps.truth.tolist(), overlaps.iou.tolist(), overlaps.same_class.tolist()
    links = defaultdict(list)
    near = np.flatnonzero(overlaps.wanted[overlaps.truth] & (overlaps.iou >= _BACKGROUND))
    for link in near[np.argsort(-overlaps.iou[near], kind="stable")].tolist():
        links[overlaps.prediction[link]].append(link)
    on_crowd = overlaps.crowd[overlaps.truth] & overlaps.same_class & (overlaps.iou > _FOREGROUND)
    absorbed = set(overlaps.prediction[on_crowd].tolist())

    judged: list[tuple[int, str | None, int | None]] = []
    taken = set()
    for track in overlaps.ranking[overlaps.places(found.video) < max_tracks].tolist():
        same = [link for link in links[track] if same_class[link]]
        other = [link for link in links[track] if not same_class[link]]
        free = [link for link in same if iou[link] >= _FOREGROUND and truth[link] not in taken]
        if free:
            taken.add(truth[free[0]])
            judged.append((track, None, free[0]))
        elif overlaps.excused[track]:
            continue
        elif same and iou[same[0]] <= _FOREGROUND:
            judged.append((track, "Spat", same[0]))
        elif other and iou[other[0]] >= _FOREGROUND:
            judged.append((track, "Cls", other[0]))
        elif same:
            judged.append((track, "Dupe", same[0]))
        elif other and iou[other[0]] > _BACKGROUND:
            judged.append((track, "Both", other[0]))
        else:
            judged.append((track, "Bkg", None))

    poor = [link for _, error, link in judged if error == "Spat" and link is not None]
    together = dict(zip(poor, overlaps.temporal_overlap(poor), strict=True))
    verdicts = []
    for track, error, link in judged:
        if error == "Spat" and link is not None and together[link] < _TEMPORAL:
            error = "Temp"
        target = None if link is None else truth[link]
        verdict = Verdict(
            error, track, target, int(found.category[track]), not error or track not in absorbed
        )
        if error in _FIXABLE and link is not None and target not in taken:
            taken.add(truth[link])
            verdict = replace(verdict, fixes=True)
        verdicts.append(verdict)
    return verdicts


def _mean_ap(verdicts: list[Verdict], objects: Counter[int], *, known: int) -> float:
    """Unlike video AP, this counts a `known` class that has predictions and no true objects, as 0."""
    hits: dict[int, list[bool]] = {category: [] for category in objects}
    for verdict in verdicts:
        if verdict.counts and verdict.category < known:
            hits.setdefault(verdict.category, []).append(not verdict.error)
    total = sum(precision_at(_RECALLS, np.array(hits[c], bool), count).mean() for c, count in objects.items())
    return float(total) / max(len(hits), 1)
