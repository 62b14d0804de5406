"""The whole run at a glance: where each object is, how sure that is, and which frames are complete."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import ArrayLike, NDArray

from masktrail.core import Box, Size
from masktrail.edit.doubts import Doubt, doubts_of
from masktrail.store import EditableRun
from masktrail.video import colour

Stretch = tuple[int, int, float]
"""A first frame, the frame after the last, and a value that they share, from 0 to 1 in tenths."""


@dataclass(frozen=True)
class Track:
    """`stretches` hold the scores. `anchors` are where a person has prompted or drawn the object."""

    id: int
    label: str
    name: str
    colour: str
    stretches: list[Stretch]
    anchors: list[Stretch]
    doubts: list[Doubt]


class Overview:
    """A track is worked out again only after it has changed. `size` is the video's, or None for stills."""

    def __init__(self, run: EditableRun, size: Size | None) -> None:
        self._run, self._size = run, size
        self._tracks: dict[int, tuple[int, Track]] = {}

    def tracks(self, since: int = -1) -> list[Track]:
        """Those of the objects that are in some frame, and have changed after the revision `since`."""
        with self._run.lock:
            revisions = {id_: self._run.touched.get(id_, 0) for id_ in self._run.ids()}
            stale = [id_ for id_ in revisions if self._tracks.get(id_, (-1,))[0] != revisions[id_]]
            stored = self._run.indices()
            self._tracks |= {id_: (revisions[id_], self._track(id_, stored)) for id_ in stale}
            return [self._tracks[id_][1] for id_, revision in revisions.items() if revision > since]

    def completeness(self) -> list[Stretch]:
        """Over the stored frames: 1 where one counts as complete, 0.5 where a region of it does, else 0."""
        marks, stored = self._run.complete_regions, self._run.indices()
        shares = np.full(len(stored), float(marks is None))
        if marks:
            shares[stored.searchsorted(list(marks))] = [self._share(*mark) for mark in marks.items()]
        return _stretches(stored, shares)

    def next_doubts(self, index: int, ids: Collection[int] = (), *, backwards: bool = False) -> list[Doubt]:
        """Those of the nearest doubtful frame beyond one, for some objects or all. None is complete."""
        marks, sign = self._run.complete_regions or {}, -1 if backwards else 1
        doubts = (doubt for track in self.tracks() if not ids or track.id in ids for doubt in track.doubts)
        for frame, group in groupby(
            sorted(doubts, key=lambda doubt: sign * doubt.frame), lambda doubt: doubt.frame
        ):
            if (frame - index) * sign > 0 and self._share(frame, marks.get(frame, [])) < 1:
                return list(group)
        return []

    def _share(self, index: int, marked: list[Box]) -> float:
        height, width = self._size or self._run.size_of(index)
        return 1 if (0, 0, width, height) in marked else 0.5 * bool(marked)

    def _track(self, id_: int, stored: NDArray[np.int64]) -> Track:
        run = self._run
        details, course, anchors = run.details(id_), run.course(id_), run.anchors(id_)
        assert details
        return Track(
            id_,
            details.label,
            details.name,
            details.colour or "#{:02x}{:02x}{:02x}".format(*colour(id_)),
            _stretches(course[:, 0], course[:, 1]),
            _stretches(anchors, np.ones(len(anchors))),
            doubts_of(id_, course, anchors, stored, run.stride, self._size) if self._size else [],
        )


def _stretches(indices: ArrayLike, values: NDArray[np.float64]) -> list[Stretch]:
    frames, levels = np.asarray(indices, np.int64), values.clip(0, 1).round(1)
    starts = np.flatnonzero((np.diff(frames, prepend=-2) > 1) | (np.diff(levels, prepend=-1) != 0))
    stops = frames[np.append(starts, len(frames))[1:] - 1] + 1
    return list(zip(frames[starts].tolist(), stops.tolist(), levels[starts].tolist(), strict=True))
