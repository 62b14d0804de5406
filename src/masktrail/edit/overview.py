"""Each object over the whole video: where it is, how sure that is, and which frames deserve a look."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from masktrail.core import Box, Frame
from masktrail.store import EditableRun
from masktrail.video import colour

_LOW_SHARE = 0.75
"""A score under this share of the object's median is doubtful. Models differ too much for one threshold."""
_LEAP = 1.4
"""The factor by which a box's diagonal does not change from one frame to the next."""
_SAME_DOUBT = 5
"""Doubts that lie no more than this many frames apart are one, which begins at the first."""
_LEVELS = 10


class Doubt(NamedTuple):
    frame: int
    id: int
    reason: str


@dataclass(frozen=True)
class Track:
    """`stretches` are the first frame, the frame after the last, and the score to the nearest tenth.

    `anchors` are the frames in which a person has prompted or drawn the object.
    """

    id: int
    label: str
    name: str
    colour: str
    stretches: list[tuple[int, int, float]]
    anchors: list[int]
    doubts: list[Doubt]


class Overview:
    """The tracks of a run. Each is worked out again only after it has changed."""

    def __init__(self, run: EditableRun, stills: bool) -> None:
        self._run, self._stills = run, stills
        self._tracks: dict[int, tuple[int, Track]] = {}

    def tracks(self, since: int = -1) -> list[Track]:
        """Those of the objects that are in some frame, and have changed after the revision `since`."""
        with self._run.lock:
            revisions = {id_: self._run.touched.get(id_, 0) for id_ in self._run.ids()}
            stale = [
                id_ for id_, revision in revisions.items() if self._tracks.get(id_, (-1,))[0] != revision
            ]
            stored = self._run.indices() if stale else np.empty(0, np.int64)
            for id_ in stale:
                self._tracks[id_] = revisions[id_], _track(self._run, id_, stored, self._stills)
            return [self._tracks[id_][1] for id_, revision in revisions.items() if revision > since]

    def completeness(self) -> list[tuple[int, int, float]]:
        """Stretches of the stored frames: 1 where one counts as complete, 0.5 where a region does, else 0."""
        marks, frames = self._run.complete_regions, self._run.outline_of_frames()
        shares = [1 if marks is None else _share(frame, marks.get(frame.index, [])) for frame in frames]
        return _stretches(np.array([frame.index for frame in frames], np.int64), np.array(shares, float))

    def next_doubt(self, index: int, ids: Collection[int] = (), *, backwards: bool = False) -> Doubt | None:
        """The nearest beyond a frame, of some objects or of all. None lies in a frame marked complete."""
        marks, sign = self._run.complete_regions or {}, -1 if backwards else 1
        doubts = (doubt for track in self.tracks() if not ids or track.id in ids for doubt in track.doubts)
        for doubt in sorted(doubts, reverse=backwards):
            if (doubt.frame - index) * sign > 0:
                frame = self._run.frame(doubt.frame) if doubt.frame in marks else None
                if not frame or _share(frame, marks[doubt.frame]) < 1:
                    return doubt
        return None


def _share(frame: Frame, marked: list[Box]) -> float:
    assert frame.size
    return 1 if (0, 0, *frame.size[::-1]) in marked else 0.5 * bool(marked)


def _track(run: EditableRun, id_: int, stored: NDArray[np.int64], stills: bool) -> Track:
    details, course, anchors = run.details(id_), run.course(id_), run.anchors(id_)
    assert details
    frames, scores = course[:, 0].astype(np.int64), course[:, 1]
    doubts = [] if stills else _doubts(id_, course, stored, run.stride, anchors)
    shade = details.colour or "#{:02x}{:02x}{:02x}".format(*colour(id_))
    return Track(id_, details.label, details.name, shade, _stretches(frames, scores), anchors, doubts)


def _stretches(frames: NDArray[np.int64], values: NDArray[np.float64]) -> list[tuple[int, int, float]]:
    """Runs of frames that follow each other and have about one value, from 0 to 1."""
    levels = np.round(values.clip(0, 1) * _LEVELS) / _LEVELS
    starts = np.flatnonzero((np.diff(frames, prepend=-2) > 1) | (np.diff(levels, prepend=-1) != 0))
    stops = frames[np.append(starts, len(frames))[1:] - 1] + 1
    return list(zip(frames[starts].tolist(), stops.tolist(), levels[starts].tolist(), strict=True))


def _doubts(
    id_: int, course: NDArray[np.float64], stored: NDArray[np.int64], stride: int, anchors: list[int]
) -> list[Doubt]:
    frames, scores, boxes = course[:, 0].astype(np.int64), course[:, 1], course[:, 2:]
    # For each frame of the object, the stored frames beside it, or else that frame itself.
    places = stored.searchsorted(frames)
    beside = (stored[(places + side).clip(0, len(stored) - 1)] for side in (-1, 1))
    before, after = (np.where(np.abs(others - frames) <= stride, others, frames) for others in beside)
    goes_on = after[:-1] == frames[1:]
    # Two pixels more a side, as those of a tiny object come and go.
    sizes = np.hypot(*(boxes[:, 2:] - boxes[:, :2] + 2).T)
    jerks = np.hypot(*np.diff(boxes[:, :2] + boxes[:, 2:], 2, axis=0).T) / 2
    reasons = {
        "is lost": np.setdiff1d(after, frames),
        "is back": frames[1:][~np.isin(before[1:], frames)],
        "changes size at once": frames[1:][goes_on & (np.abs(np.diff(np.log(sizes))) > np.log(_LEAP))],
        "jumps": frames[2:][goes_on[1:] & goes_on[:-1] & (jerks > sizes[2:] / 2)],
        "has a low score": frames[scores < _LOW_SHARE * np.median(scores)],
    }
    found = {index: reason for reason, indices in reversed(reasons.items()) for index in indices.tolist()}
    indices = np.setdiff1d(np.fromiter(found, np.int64), anchors)
    firsts = indices[np.diff(indices, prepend=-_SAME_DOUBT - 1) > _SAME_DOUBT]
    return [Doubt(index, id_, found[index]) for index in firsts.tolist()]
