"""J and F of each object of one video, frame by frame."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from masktrail.core import Clip, Frame, Instance, Mask, MasktrailError, Span
from masktrail.core.boxes import box_iou
from masktrail.formats.files import warn
from masktrail.metrics.boundary import boundary_f
from masktrail.metrics.pairing import pair_frames


@dataclass(frozen=True)
class ObjectScores:
    """J and F of one object in each of its scored `frames`. F is NaN where the truth is a box."""

    pair: tuple[Clip, Clip]
    id: int
    label: str
    frames: list[int]
    j: NDArray[np.float64]
    f: NDArray[np.float64]

    @property
    def quality(self) -> NDArray[np.float64]:
        """J&F in each frame, or J where there is no F."""
        return np.where(np.isnan(self.f), self.j, (self.j + self.f) / 2)

    @property
    def figures(self) -> dict[str, float | None]:
        """Recall is the share of frames above 0.5. Decay is the first quarter's mean less the last's."""
        edges = np.round(np.linspace(1, len(self.frames), 5) + 1e-10).astype(int) - 1
        figures: dict[str, float | None] = {"J&F-Mean": float(self.j.mean() + self.f.mean()) / 2}
        for name, values in ("J", self.j), ("F", self.f):
            figures[f"{name}-Mean"] = float(values.mean())
            figures[f"{name}-Recall"] = float((values > 0.5).mean())
            figures[f"{name}-Decay"] = float(values[: edges[1] + 1].mean() - values[edges[3] :].mean())
        if np.isnan(self.f).any():
            return {name: None if "F" in name else value for name, value in figures.items()}
        return figures


def measure_objects(
    truth: Clip, prediction: Clip, frames: Span | None, keep_last: bool
) -> list[tuple[Any, ...]]:
    """The fields of each object's `ObjectScores` without the clips, which cannot leave a worker process."""
    firsts: dict[int, Instance] = {}
    rows: dict[int, list[tuple[int, float, float]]] = defaultdict(list)
    first_predicted: dict[int, int] = {}
    for wanted, found in pair_frames(truth, prediction, frames):
        true_objects, found_objects = _objects(wanted), _objects(found)
        for id, first in firsts.items():
            if truth.object_frames.get(id) and wanted.index not in truth.object_frames[id]:
                continue
            both = true_objects.get(id), found_objects.get(id)
            if first.mask:
                j, f = _j_and_f(_mask(truth, wanted, both[0]), _mask(prediction, found, both[1]))
            else:
                j, f = _box_iou(*both), math.nan
            rows[id].append((wanted.index, j, f))
        firsts = true_objects | firsts
        first_predicted = dict.fromkeys(found_objects, found.index) | first_predicted
    if strangers := first_predicted.keys() - firsts.keys():
        strangers -= {instance.id for frame in truth.frames for instance in frame.instances}
    if strangers:
        raise MasktrailError(
            f"{prediction.origin}: frame {first_predicted[min(strangers)]} has object {min(strangers)}, "
            f"which {truth.origin} lacks; J and F pair objects by id, while `eval mot` takes any ids"
        )
    objects = []
    for id, first in sorted(firsts.items()):
        if scored := rows[id] if keep_last else rows[id][:-1]:
            indices, js, fs = zip(*scored, strict=True)
            objects.append((id, first.label, list(indices), np.array(js), np.array(fs)))
        else:
            warn(f"{truth.origin}: object {id} appears too late to have a frame to score")
    return objects


def _objects(frame: Frame) -> dict[int, Instance]:
    """Void and crowd pixels count as background, as in the semi-supervised DAVIS tool."""
    return {instance.id: instance for instance in frame.instances if not instance.crowd}


def _mask(clip: Clip, frame: Frame, instance: Instance | None) -> Mask | None:
    if instance and not instance.mask:
        raise MasktrailError(
            f"{clip.origin}: object {instance.id} in frame {frame.index} has no mask; "
            "J and F need masks, while `eval vis` and `eval mot` score boxes"
        )
    return instance.mask if instance else None


def _j_and_f(truth: Mask | None, prediction: Mask | None) -> tuple[float, float]:
    either = truth or prediction
    if either is None:
        return 1.0, 1.0
    empty = Mask(either.size, either.edges[:0])
    truth, prediction = truth or empty, prediction or empty
    return truth.iou(prediction), boundary_f(truth, prediction)


def _box_iou(truth: Instance | None, prediction: Instance | None) -> float:
    return float(box_iou(truth.box, prediction.box)) if truth and prediction else float(truth is prediction)
