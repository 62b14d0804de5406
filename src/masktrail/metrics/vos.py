"""Video object segmentation: region similarity J and boundary measure F, as in DAVIS and YouTube-VOS."""

import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from masktrail.core import Clip, Frame, Mask, MasktrailError, MasktrailWarning, Span
from masktrail.metrics.boundary import boundary_f
from masktrail.metrics.classes import class_key
from masktrail.metrics.pairing import pair_frames
from masktrail.metrics.parallel import map_range
from masktrail.metrics.presentation import WORST_CASES, Case, Figures, Table, Timeline
from masktrail.metrics.youtube_vos import TRAINING_CLASSES


@dataclass(frozen=True)
class ObjectScores:
    """J and F of one object in each of its scored `frames`."""

    pair: tuple[Clip, Clip]
    id: int
    label: str
    frames: list[int]
    j: NDArray[np.float64]
    f: NDArray[np.float64]

    @property
    def figures(self) -> dict[str, float]:
        """Recall is the share of frames above 0.5. Decay is the first quarter's mean less the last's."""
        edges = np.round(np.linspace(1, len(self.frames), 5) + 1e-10).astype(int) - 1
        figures = {"J&F-Mean": float(self.j.mean() + self.f.mean()) / 2}
        for name, values in ("J", self.j), ("F", self.f):
            figures[f"{name}-Mean"] = float(values.mean())
            figures[f"{name}-Recall"] = float((values > 0.5).mean())
            figures[f"{name}-Decay"] = float(values[: edges[1] + 1].mean() - values[edges[3] :].mean())
        return figures


@dataclass(frozen=True)
class VosScores:
    """`objects` is keyed `<sequence>_<id>`. `seen` is None under the DAVIS rules."""

    objects: dict[str, ObjectScores]
    seen: frozenset[str] | None
    timeline_meaning = "J&F, averaged over the objects"

    @property
    def method(self) -> str:
        return f"J and F by the rules of {'DAVIS' if self.seen is None else 'YouTube-VOS'}"

    @property
    def summary(self) -> Figures:
        """Means over all objects. G is the mean of those of J and F, seen and unseen, that exist."""
        each = [scores.figures for scores in self.objects.values()]
        overall = {name: float(np.mean([figures[name] for figures in each])) for name in each[0]}
        if self.seen is None:
            return overall
        split: dict[str, float | None] = {}
        for group, seen in ("Seen", True), ("Unseen", False):
            members = [o.figures for o in self.objects.values() if (class_key(o.label) in self.seen) == seen]
            for name in "JF":
                values = [figures[f"{name}-Mean"] for figures in members]
                split[f"{name}-{group}"] = float(np.mean(values)) if values else None
        return {
            "G": float(np.mean([value for value in split.values() if value is not None])),
            **split,
            **overall,
        }

    @property
    def timelines(self) -> dict[str, Timeline]:
        values: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
        for scores in self.objects.values():
            for frame, value in zip(scores.frames, ((scores.j + scores.f) / 2).tolist(), strict=True):
                values[scores.pair[0].name][frame].append(value)
        return {
            name: Timeline(sorted(frames), [sum(each) / len(each) for _, each in sorted(frames.items())])
            for name, frames in values.items()
        }

    @property
    def worst_cases(self) -> list[Case]:
        """The worst frame of each of the worst objects."""
        cases = []
        for scores in sorted(self.objects.values(), key=lambda o: np.mean(o.j + o.f))[:WORST_CASES]:
            at = np.argmin(scores.j + scores.f)
            if scores.j[at] < 1:
                caption = f"Object {scores.id}: J {100 * scores.j[at]:.1f}, F {100 * scores.f[at]:.1f}"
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
    On Linux, `parallel` forks a process for each core.
    """
    pairs = list(pairs)
    if seen is None and any(truth.object_frames for truth, _ in pairs):
        seen = TRAINING_CLASSES
    each = map_range(lambda at: _score_pair(*pairs[at], frames, seen is not None), len(pairs), parallel)
    objects = [ObjectScores(pair, *row) for pair, rows in zip(pairs, each, strict=True) for row in rows]
    if not objects:
        raise MasktrailError("there is nothing to score: no true object appears before the last frames")
    return VosScores(
        {f"{scores.pair[0].name}_{scores.id}": scores for scores in objects},
        None if seen is None else frozenset(map(class_key, seen)),
    )


def _score_pair(truth: Clip, prediction: Clip, frames: Span | None, keep_last: bool) -> list[tuple[Any, ...]]:
    """The fields of each object's `ObjectScores` without the clips, which cannot leave a worker process."""
    labels: dict[int, str] = {}
    rows: dict[int, list[tuple[int, float, float]]] = defaultdict(list)
    first_predicted: dict[int, int] = {}
    for wanted, found in pair_frames(truth, prediction, frames):
        true_masks, found_masks = _masks(truth, wanted), _masks(prediction, found)
        for id in labels:
            if not truth.object_frames.get(id) or wanted.index in truth.object_frames[id]:
                rows[id].append((wanted.index, *_j_and_f(true_masks.get(id), found_masks.get(id))))
        labels |= {instance.id: instance.label for instance in wanted.instances if instance.id in true_masks}
        first_predicted = dict.fromkeys(found_masks, found.index) | first_predicted
    if strangers := first_predicted.keys() - labels.keys():
        strangers -= {instance.id for frame in truth.frames for instance in frame.instances}
    if strangers:
        raise MasktrailError(
            f"{prediction.origin}: frame {first_predicted[min(strangers)]} has object {min(strangers)}, "
            f"which {truth.origin} lacks; J and F pair objects by id, while `eval mot` takes any ids"
        )
    objects = []
    for id, label in sorted(labels.items()):
        if scored := rows[id] if keep_last else rows[id][:-1]:
            indices, j, f = zip(*scored, strict=True)
            objects.append((id, label, list(indices), np.array(j), np.array(f)))
        else:
            message = f"{truth.origin}: object {id} appears too late to have a frame to score"
            warnings.warn(message, MasktrailWarning, stacklevel=2)
    return objects


def _masks(clip: Clip, frame: Frame) -> dict[int, Mask]:
    """Void and crowd pixels count as background, as in the semi-supervised DAVIS tool."""
    masks = {}
    for instance in frame.instances:
        if instance.crowd:
            continue
        if instance.mask is None:
            raise MasktrailError(
                f"{clip.origin}: object {instance.id} in frame {frame.index} has no mask; "
                "J and F need masks, while `eval vis` and `eval mot` score boxes"
            )
        masks[instance.id] = instance.mask
    return masks


def _j_and_f(truth: Mask | None, prediction: Mask | None) -> tuple[float, float]:
    either = truth or prediction
    if either is None:
        return 1.0, 1.0
    empty = Mask(either.size, either.edges[:0])
    truth, prediction = truth or empty, prediction or empty
    return truth.iou(prediction), boundary_f(truth, prediction)
