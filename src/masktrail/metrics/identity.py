"""The matchings behind HOTA (Luiten et al., 2021), MOTA (Bernardin and Stiefelhagen, 2008) and IDF1
(Ristani et al., 2016), with the thresholds of the TrackEval tool.

They work on the pairs of sightings that touch. TrackEval keeps tables of every true id by every predicted
one, which grow with the square of a video's length.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from masktrail.metrics.comparison import Comparison, Flags, Floats, Indices

_EPSILON = np.finfo(float).eps
ALPHAS = np.arange(0.05, 0.99, 0.05) - _EPSILON
MATCH_IOU = 0.5 - _EPSILON


@dataclass(frozen=True)
class Links:
    """Some of a comparison's touching pairs of sightings, in order of time. Arrays have a value for each."""

    comparison: Comparison
    rows: Indices
    columns: Indices
    iou: Floats

    def where(self, keep: Flags) -> "Links":
        return Links(self.comparison, self.rows[keep], self.columns[keep], self.iou[keep])

    @cached_property
    def moment(self) -> Indices:
        return self.comparison.truth.moment[self.rows]

    @cached_property
    def truth(self) -> Indices:
        return self.comparison.truth.track[self.rows]

    @cached_property
    def prediction(self) -> Indices:
        return self.comparison.prediction.track[self.columns]

    @cached_property
    def couple(self) -> Indices:
        """Numbers the distinct pairs of tracks."""
        return np.unique(self.prediction * len(self.comparison.truth.id) + self.truth, return_inverse=True)[1]

    def per_couple(self, values: Floats | Flags | None = None) -> NDArray:
        """The sum of `values` over all links between the same two tracks."""
        return np.bincount(self.couple, values)[self.couple]

    def by_frame(self) -> Iterator[slice]:
        starts = np.flatnonzero(np.diff(self.moment, prepend=-1)).tolist()
        return (slice(*bounds) for bounds in pairwise([*starts, self.moment.size]))

    def match_frame(self, frame: slice, weights: Floats) -> Flags:
        """The links of a frame that give the most weight with no sighting used twice."""
        from scipy.optimize import linear_sum_assignment

        rows, columns = (values[frame] - values[frame].min() for values in (self.rows, self.columns))
        table = np.zeros((rows.max() + 1, columns.max() + 1))
        table[rows, columns] = weights
        chosen = np.zeros(table.shape, bool)
        chosen[linear_sum_assignment(-table)] = True
        return chosen[rows, columns]

    def match(self, weights: Floats) -> "Links":
        """The best matching in each frame."""
        chosen = np.zeros(self.iou.size, bool)
        for frame in self.by_frame():
            chosen[frame] = self.match_frame(frame, weights[frame])
        return self.where(chosen)


def hota_matches(links: Links, true_lengths: Indices, predicted_lengths: Indices) -> tuple[Links, Floats]:
    """The matches, and their association scores (alpha, match), which are 0 where the IoU is below alpha."""
    rivals = sum(np.bincount(side, links.iou)[side] for side in (links.rows, links.columns))
    likely = links.per_couple(links.iou / (rivals - links.iou))
    alignment = likely / (true_lengths[links.truth] + predicted_lengths[links.prediction] - likely)
    matches = links.match(alignment * links.iou)
    lengths = true_lengths[matches.truth] + predicted_lengths[matches.prediction]
    association = np.zeros((ALPHAS.size, matches.iou.size))
    for row, alpha in zip(association, ALPHAS, strict=True):
        together = matches.per_couple(matches.iou >= alpha)
        row[:] = (matches.iou >= alpha) * together / (lengths - together)
    return matches, association


def clear_matches(links: Links, steps: Indices) -> tuple[Links, Links]:
    """The matches, and those of them in which a true object changes its predicted identity.

    A match is kept from one step to the next while it holds. `steps` counts, for each moment, the frames so
    far in which both sides have an object.
    """
    links = links.where(links.iou >= MATCH_IOU)
    partner, last_step = np.full((2, len(links.comparison.truth.id)), -1)
    matched, switched = np.zeros((2, links.iou.size), bool)
    for frame in links.by_frame():
        truth, prediction, step = (
            links.truth[frame],
            links.prediction[frame],
            steps[links.moment[frame.start]],
        )
        same = partner[truth] == prediction
        held = same & (last_step[truth] == step - 1)
        chosen = matched[frame] = links.match_frame(frame, 1000 * held + links.iou[frame])
        switched[frame] = chosen & ~same & (partner[truth] >= 0)
        partner[truth[chosen]], last_step[truth[chosen]] = prediction[chosen], step
    return links.where(matched), links.where(switched)


def identity_matches(links: Links) -> Links:
    """The most matches that can be had by giving each true track one predicted track for good."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    links = links.where(links.iou >= 0.5)
    if not links.iou.size:
        return links
    rows, columns = (np.unique(side, return_inverse=True)[1] for side in (links.truth, links.prediction))
    # The solver matches every row, so each row gets a spare column, worth one frame less than any real one.
    first, spare = np.unique(links.couple, return_index=True)[1], np.arange(rows.max() + 1)
    weights = np.r_[links.per_couple()[first] + 1, np.ones(spare.size)]
    places = np.array([np.r_[rows[first], spare], np.r_[columns[first], columns.max() + 1 + spare]], np.int32)
    _, partner = min_weight_full_bipartite_matching(coo_array((weights, places)).tocsr(), maximize=True)
    return links.where(partner[rows] == columns)
