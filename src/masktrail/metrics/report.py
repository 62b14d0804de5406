"""The scores of one or more predictions as an HTML page that needs no script and no other file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files

import jinja2
import numpy as np
from numpy.typing import ArrayLike

from masktrail.metrics.average_precision import RECALLS, THRESHOLDS
from masktrail.metrics.error_analysis import ERROR_TYPES
from masktrail.metrics.presentation import Scores, Timeline, as_text, method_of, side_by_side
from masktrail.metrics.thumbnails import thumbnails
from masktrail.metrics.vis import VisScores

_MOST_TIMELINES = 24
_MOST_POINTS = 150
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")


@dataclass(frozen=True)
class _Chart:
    """Each line is a colour and SVG points in a square of side 1000, with y upwards."""

    title: str
    note: str
    ticks: list[str]
    lines: list[tuple[str, str]]


def render_report(results: Mapping[str, Scores], truth: str, notes: Sequence[str] = ()) -> str:
    """The page for `results`, of one kind and keyed by the prediction's name.

    `truth` names the labels, and `notes` are the warnings that scoring gave.
    """
    colours = {name: _COLOURS[place % len(_COLOURS)] for place, name in enumerate(results)}
    detections = {name: scores for name, scores in results.items() if isinstance(scores, VisScores)}
    ramp = {f"{level:.2f}": f"hsl({260 - 27 * place} 70% 42%)" for place, level in enumerate(THRESHOLDS)}
    timelines = _timeline_charts(results, colours)
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.filters["percent"] = as_text
    return environment.from_string(files(__package__).joinpath("report.html").read_text("utf-8")).render(
        truth=truth,
        results=results,
        method=method_of(results),
        notes=notes,
        colours=colours,
        tables=side_by_side(results),
        errors={name: scores.errors for name, scores in detections.items()},
        error_types=ERROR_TYPES,
        dearest=max((c for scores in detections.values() for c in scores.errors.costs.values()), default=0),
        curves=list(_precision_charts(detections, list(ramp.values()))),
        ramp=ramp,
        timelines=timelines[:_MOST_TIMELINES],
        timeline_count=len(timelines),
        timeline_meaning=next(iter(results.values())).timeline_meaning,
        cases={name: thumbnails(scores.worst_cases) for name, scores in results.items()},
    )


def _precision_charts(results: Mapping[str, VisScores], ramp: list[str]) -> Iterator[_Chart]:
    by_class: dict[str | None, dict[str, np.ndarray]] = {None: {}}
    for name, scores in results.items():
        curves = scores.curves["all"]
        present = np.flatnonzero(curves.objects)
        if present.size > 1:
            by_class[None][name] = curves.precision[present].mean(axis=0)
        for category in present:
            by_class.setdefault(scores.classes[category], {})[name] = curves.precision[category]
    for label, group in by_class.items():
        for name, precision in group.items():
            lines = [(colour, _points(RECALLS, row)) for colour, row in zip(ramp, precision, strict=True)]
            note = f"AP {as_text(precision.mean())}" + f", {name}" * (len(results) > 1)
            yield _Chart(label or "All classes", note, ["0", "recall", "100"], lines[::-1])


def _timeline_charts(results: Mapping[str, Scores], colours: Mapping[str, str]) -> list[_Chart]:
    """A chart for each sequence, the worst first."""
    by_sequence: dict[str, dict[str, Timeline]] = {}
    for name, scores in results.items():
        for sequence, timeline in scores.timelines.items():
            by_sequence.setdefault(sequence, {})[name] = timeline
    charts = []
    for sequence, group in sorted(
        by_sequence.items(), key=lambda i: min(np.mean(t.values) for t in i[1].values())
    ):
        first, last = min(t.frames[0] for t in group.values()), max(t.frames[-1] for t in group.values())
        lines = []
        for name, timeline in group.items():
            table = np.column_stack([timeline.frames, timeline.values])
            bins = np.array_split(table, min(len(table), _MOST_POINTS))
            frames, values = np.transpose([rows.mean(axis=0) for rows in bins])
            lines.append((colours[name], _points((frames - first) / max(last - first, 1), values)))
        charts.append(_Chart(sequence, "", [str(first), "frame", str(last)], lines))
    return charts


def _points(x: ArrayLike, y: ArrayLike) -> str:
    points = np.rint(1000 * np.column_stack([x, y])).astype(int)
    # The inner points of a level stretch add nothing, and precision curves are mostly level.
    turns = np.diff(points[:, 1], prepend=-1, append=-1) != 0
    return " ".join(f"{x},{y}" for x, y in points[turns[:-1] | turns[1:]].tolist())
