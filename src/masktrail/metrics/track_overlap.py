"""Whole tracks against whole tracks: the video IoU and temporal overlap of the HT-VIS paper."""

from dataclasses import dataclass

import numpy as np

from masktrail.metrics.classes import DISTRACTOR, IGNORED_REGION
from masktrail.metrics.comparison import Comparison, Flags, Floats, Indices

_FRAME_IOU = 0.1
"""Two tracks are together in a frame where their IoU is above this."""


@dataclass(frozen=True)
class TrackOverlaps:
    """True track `truth[i]` touches predicted track `prediction[i]`. `link` gives i for each touching
    pair of sightings in `comparison`.

    `crowd` holds one value for each true track. `ranking` lists the predicted tracks of scored classes, best
    first, and `excused` marks the predicted tracks that an ignored region or a distractor accounts for.
    """

    comparison: Comparison
    truth: Indices
    prediction: Indices
    iou: Floats
    link: Indices
    crowd: Flags
    ranking: Indices
    excused: Flags

    @classmethod
    def of(cls, comparison: Comparison) -> "TrackOverlaps":
        true, found = comparison.truth, comparison.prediction
        row_track, column_track = true.track[comparison.rows], found.track[comparison.columns]
        keys, link = np.unique(column_track * len(true.id) + row_track, return_inverse=True)
        prediction, truth = np.divmod(keys, len(true.id))
        shared, volume = np.bincount(link, comparison.shared), found.total(found.area)
        iou = shared / (true.total(true.area)[truth] + volume[prediction] - shared)  # Eq. 13
        crowd = true.total(true.crowd) > 0
        # COCO measures how much of a prediction lies in a crowd. YouTube-VIS leaves the IoU as it is.
        still = np.array([clip.still for clip, _ in comparison.pairs])[true.video]
        iou = np.where((crowd & still)[truth], shared / volume[prediction], iou)
        inside = np.bincount(prediction, shared * (true.category[truth] == IGNORED_REGION), volume.size)
        excused = inside > volume / 2
        excused[prediction[(true.category[truth] == DISTRACTOR) & (iou >= 0.5)]] = True
        ranking = np.lexsort((np.array(found.id), found.video, -found.score))
        ranking = ranking[found.category[ranking] >= 0]
        return cls(comparison, truth, prediction, iou, link, crowd, ranking, excused)

    @property
    def same_class(self) -> Flags:
        """For each link."""
        return (
            self.comparison.truth.category[self.truth] == self.comparison.prediction.category[self.prediction]
        )

    @property
    def wanted(self) -> Flags:
        """The true tracks that a prediction has to find."""
        return (self.comparison.truth.category >= 0) & ~self.crowd

    def places(self, groups: Indices) -> Indices:
        """For each of `ranking`, how many before it are in its group. `groups` is by predicted track."""
        order = np.argsort(groups[self.ranking], kind="stable")
        ordered = groups[self.ranking][order]
        places = np.empty_like(order)
        places[order] = np.arange(order.size) - np.searchsorted(ordered, ordered)
        return places

    def temporal_overlap(self, links: list[int]) -> list[float]:
        """Eq. 15: of the frames that hold either track, the share in which the two are together."""
        together = np.bincount(self.link, self.comparison.iou > _FRAME_IOU)
        true, found = (
            np.split(side.moment[np.argsort(side.track, kind="stable")], np.cumsum(side.total()))
            for side in (self.comparison.truth, self.comparison.prediction)
        )
        return [together[i] / np.union1d(true[self.truth[i]], found[self.prediction[i]]).size for i in links]
