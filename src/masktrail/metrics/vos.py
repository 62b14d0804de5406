"""Video object segmentation: region similarity J and boundary measure F, as in DAVIS and YouTube-VOS."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from masktrail.core import Clip, MasktrailError, Span
from masktrail.core.names import class_key
from masktrail.metrics.object_measures import ObjectScores, measure_objects
from masktrail.metrics.parallel import map_range
from masktrail.metrics.presentation import WORST_CASES, Case, Figures, Table, Timeline, as_text
from masktrail.metrics.youtube_vos import TRAINING_CLASSES


@dataclass(frozen=True)
class VosScores:
    """`objects` is keyed `<sequence>_<id>`. `seen` is None under the DAVIS rules."""

    objects: dict[str, ObjectScores]
    seen: frozenset[str] | None
    on_masks: bool

    @property
    def method(self) -> str:
        measures = "J and F" if self.on_masks else "J, the IoU of boxes,"
        return f"{measures} by the rules of {'DAVIS' if self.seen is None else 'YouTube-VOS'}"

    @property
    def timeline_meaning(self) -> str:
        return f"{'J&F' if self.on_masks else 'J'}, averaged over the objects"

    @property
    def summary(self) -> Figures:
        """Means over all objects. G is the mean of those of J and F, seen and unseen, that exist."""
        each = [scores.figures for scores in self.objects.values()]
        overall = {name: _mean(figures[name] for figures in each) for name in each[0]}
        if self.seen is None:
            return overall
        split: dict[str, float | None] = {}
        for group, seen in ("Seen", True), ("Unseen", False):
            members = [o.figures for o in self.objects.values() if (class_key(o.label) in self.seen) == seen]
            for name in "JF":
                split[f"{name}-{group}"] = _mean(figures[f"{name}-Mean"] for figures in members)
        return {"G": _mean(split.values()), **split, **overall}

    @property
    def timelines(self) -> dict[str, Timeline]:
        values: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
        for scores in self.objects.values():
            for frame, value in zip(scores.frames, scores.quality.tolist(), strict=True):
                values[scores.pair[0].name][frame].append(value)
        return {
            name: Timeline(sorted(frames), [sum(each) / len(each) for _, each in sorted(frames.items())])
            for name, frames in values.items()
        }

    @property
    def worst_cases(self) -> list[Case]:
        """The worst frame of each of the worst objects."""
        cases = []
        for scores in sorted(self.objects.values(), key=lambda o: o.quality.mean())[:WORST_CASES]:
            at = scores.quality.argmin()
            if scores.j[at] < 1:
                caption = f"Object {scores.id}: J {as_text(scores.j[at])}"
                caption += f", F {as_text(scores.f[at])}" * self.on_masks
                cases.append(Case(scores.pair, scores.frames[at], scores.id, scores.id, caption))
        return cases

    def tables(self) -> list[Table]:
        return [Table("By object", "Object", {name: scores.figures for name, scores in self.objects.items()})]

    def to_json(self) -> dict[str, Any]:
        return {"overall": self.summary, "per_object": self.tables()[0].rows}


def score_vos(
    pairs: Iterable[tuple[Clip, Clip]],
    *,
    frames: Span | None = None,
    seen: Collection[str] | None = None,
    parallel: bool = False,
) -> VosScores:
    """Score (truth, prediction) pairs, object by object under the same id, after each object's first frame.

    The DAVIS rules also leave out a video's last frame. The YouTube-VOS rules keep it, and report seen and
    unseen classes apart. They apply to truth with a `meta.json`, or if `seen` names the training classes.
    Truth without masks gives J of the boxes, and no F. On Linux, `parallel` forks a process for each core.
    """
    pairs = list(pairs)
    if seen is None and any(truth.object_frames for truth, _ in pairs):
        seen = TRAINING_CLASSES
    each = map_range(lambda at: measure_objects(*pairs[at], frames, seen is not None), len(pairs), parallel)
    objects = [ObjectScores(pair, *row) for pair, rows in zip(pairs, each, strict=True) for row in rows]
    if not objects:
        raise MasktrailError("there is nothing to score: no true object appears before the last frames")
    boxed = [scores for scores in objects if np.isnan(scores.f).any()]
    if 0 < len(boxed) < len(objects):
        raise MasktrailError(f"{boxed[0].pair[0].origin}: object {boxed[0].id} has no mask, but others have")
    return VosScores(
        {f"{scores.pair[0].name}_{scores.id}": scores for scores in objects},
        None if seen is None else frozenset(map(class_key, seen)),
        not boxed,
    )


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None
