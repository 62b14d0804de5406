"""Region similarity J and boundary measure F, by the semi-supervised protocol of DAVIS 2017."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from masktrail.core import Clip, Span
from masktrail.metrics.boundary import boundary_f
from masktrail.metrics.pairing import pair_frames


@dataclass(frozen=True)
class VosScores:
    """J and F of each object (frames, 2), keyed `<sequence>_<id>`."""

    objects: dict[str, Any]

    @property
    def summary(self) -> dict[str, float]:
        j, f = np.mean([np.mean(scores, axis=0) for scores in self.objects.values()], axis=0)
        return {"J&F-Mean": float(j + f) / 2, "J-Mean": float(j), "F-Mean": float(f)}


def score_vos(pairs: Iterable[tuple[Clip, Clip]], *, frames: Span | None = None) -> VosScores:
    """Score (truth, prediction) pairs. An object's first frame and a video's last are left out."""
    objects = {}
    for truth, prediction in pairs:
        scores = defaultdict(list)
        known: set[int] = set()
        for wanted, found in list(pair_frames(truth, prediction, frames))[:-1]:
            masks = [{i.id: i.mask for i in frame.instances if not i.crowd} for frame in (wanted, found)]
            for id in known:
                a, b = masks[0].get(id), masks[1].get(id)
                scores[id].append((a.iou(b), boundary_f(a, b)) if a and b else (float(a is b),) * 2)
            known |= masks[0].keys()
        objects |= {f"{truth.name}_{id}": scores[id] for id in sorted(scores)}
    return VosScores(objects)
