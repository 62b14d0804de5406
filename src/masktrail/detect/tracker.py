"""The decisions of one video: when to run the detector, and which tracks begin, go on and end."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from masktrail.core import Mask, Picture
from masktrail.core.boxes import Floats, box_area, box_at, box_iou, centres, common, frame_box, shared_area
from masktrail.detect.appearance import colours
from masktrail.detect.association import associate
from masktrail.detect.geometry import moved
from masktrail.detect.overlaps import without_parts
from masktrail.detect.search import Search
from masktrail.detect.sighting import Sighting
from masktrail.detect.track import CONFIRMING_HITS, Track
from masktrail.motion import Matrix

Outliner = Callable[[NDArray[np.uint8], Floats], list[Mask]]
"""Gives a mask for each box of a frame."""

_SAME, _SIMILAR = 0.3, 0.7
"""A patch that has changed less than the first keeps its mask. Beyond the second, it is not its object."""
_INTERVAL, _TILED_INTERVAL = 0.2, 0.5
_UNDETECTED = 1.0
"""Seconds for which a track is reported on the strength of its patch alone, or bridged over a gap."""
_DOUBTED = 2.0
"""Seconds for which weak detections keep a track going. A signpost can be half a person all day."""
_MEMORY = 5.0
"""Seconds for which an object that is out of sight keeps its id."""
_LEAVING = 0.25
"""The same for one that went out of the frame. What comes in there next is usually another."""
_TENTATIVE_MISSES = 2
"""So many searches in a row that miss an unconfirmed track end it."""
_DOUBTFUL = 1 / 3
"""The share of patches whose loss calls the detector early."""
_SPILT = 1.25
_TOUCHING = 0.15
_SAME_PLACE = 0.4


class Tracker:
    """`interval` is the most seconds between runs of the detector, or None to leave that to the tracker."""

    def __init__(self, search: Search, outline: Outliner, interval: float | None) -> None:
        self.search, self._outline, self._interval = search, outline, interval
        self.tracks: list[Track] = []
        self.mistakes: list[int] = []
        """The ids that the latest step gave up as false."""
        self.returns: dict[int, int] = {}
        """The ids that are back after a short gap, each with the last frame that showed it."""
        self.next_id = 1
        self.searches: list[float] = []
        """The times of the detector's latest runs in this scene."""

    @property
    def doubted(self) -> list[int]:
        """The unconfirmed ids that the latest search missed: false, if the scene ends here."""
        return [
            track.id for track in self.tracks if not track.confirmed and track.detected < self.searches[-1]
        ]

    def step(self, picture: Picture, camera: Matrix | None, seconds: float) -> dict[Track, Sighting]:
        """The objects in a frame that comes `seconds` after the last. `camera` is None in a new scene."""
        self.mistakes = []
        if camera is None:
            self.mistakes = self.doubted
            self.tracks, self.searches = [], []
            self.search.reset()
        else:
            for track in self.tracks:
                track.advance(camera, seconds)
        expected = [track for track in self.tracks if track.visible]
        patches = {track: track.find_patch(picture.pixels) for track in expected}
        patches = {track: found for track, found in patches.items() if found[1] < _SIMILAR}
        for track, (centre, _) in patches.items():
            track.carry(centre)
        unmissed = [track for track in expected if track.seen > track.detected >= self.searches[-1]]
        shown: dict[Track, Sighting] = {}
        if self._search_is_due(picture, expected, [track for track in expected if track not in patches]):
            self.searches = [*self.searches, picture.time][-_TENTATIVE_MISSES:]
            shown = self._detect(picture)
        shown |= self._carry(picture, {t: found for t, found in patches.items() if t not in shown}, shown)
        for track in unmissed:
            # It was followed out of the frame before the detector could confirm it.
            if track not in shown and track.edges(picture.size).any():
                track.hits = CONFIRMING_HITS
        return self._close_frame(picture, shown)

    def describe(self, pixels: NDArray[np.uint8], sightings: Sequence[Sighting]) -> list[Sighting]:
        """The sightings with masks and looks, where their model gave none."""
        masks = iter(self._outline(pixels, np.array([item.box for item in sightings if item.mask is None])))
        described = []
        for item in sightings:
            mask = next(masks) if item.mask is None else item.mask
            if mask.area:
                look = colours(pixels, mask) if item.look is None else item.look
                described.append(replace(item, mask=mask, look=look))
        return described

    def start(self, sighting: Sighting, picture: Picture) -> Track:
        self.tracks.append(Track.start(self.next_id, sighting, picture))
        self.next_id += 1
        return self.tracks[-1]

    def _search_is_due(self, picture: Picture, expected: list[Track], lost: list[Track]) -> bool:
        """By the clock, or sooner if many of the tracks in sight have just lost their patches."""
        views = len(self.search.views(picture.size, picture.time))
        usual = _INTERVAL if views == 1 else _TILED_INTERVAL
        interval = usual if self._interval is None else self._interval
        if not self.searches or picture.time - self.searches[-1] > 0.99 * interval:
            return True
        doubtful = sum(track.confirmed for track in lost)
        return doubtful >= max(1, _DOUBTFUL * len(expected))

    def _detect(self, picture: Picture) -> dict[Track, Sighting]:
        sightings = self.describe(
            picture.pixels, self._promising(self.search.run(picture.pixels, picture.time))
        )
        sightings = without_parts(sightings)
        matches = associate(self.tracks, sightings, self.search.min_score)
        boxes = np.array([item.box for item in sightings]).reshape(-1, 4)
        covered = shared_area(boxes[:, None], boxes) > _TOUCHING * box_area(boxes)[:, None]
        tracks, shown = list(self.tracks), {}
        for place, sighting in enumerate(sightings):
            strong = sighting.score >= self.search.min_score
            track = tracks[matches[place]] if place in matches else None
            if track and (strong or track.label or picture.time - track.believed <= _DOUBTED):
                track.observe(sighting, strong and covered[place].sum() == 1, picture.time)
                if strong:
                    # Detections that lie far apart are less likely to repeat one mistake.
                    track.hits += 1 + (track.visible and picture.time - track.believed > 2 * _INTERVAL)
                    track.believed = picture.time
                assert sighting.mask is not None
                track.redraw(sighting.mask, picture.pixels, centres(sighting.box))
                shown[track] = sighting
            elif strong:
                shown[self.start(sighting, picture)] = sighting
        return shown

    def _promising(self, sightings: list[Sighting]) -> list[Sighting]:
        """The strong sightings, and for each track the one that fits it best. Masks for more are wasted."""
        keep = np.array([item.score >= self.search.min_score for item in sightings])
        if sightings and self.tracks:
            boxes = np.array([item.box for item in sightings])
            overlap = box_iou(np.array([track.box for track in self.tracks])[:, None], boxes)
            keep[(overlap * (1 + keep)).argmax(1)[overlap.max(1) > _SAME_PLACE]] = True
        return [item for item, flag in zip(sightings, keep, strict=True) if flag]

    def _carry(
        self, picture: Picture, patches: dict[Track, tuple[Floats, float]], detected: dict[Track, Sighting]
    ) -> dict[Track, Sighting]:
        """Sightings of tracks that the detector did not run for or missed, from where their patches went."""
        taken = np.array([item.box for item in detected.values()]).reshape(-1, 4)
        shown, changed = {}, []
        for track, (centre, change) in patches.items():
            box = box_at(centre, track.size)
            missed = track.detected < self.searches[-1] and track.label is None
            if missed and not (track.confirmed and picture.time - track.detected <= _UNDETECTED):
                continue
            inside = common(box, frame_box(picture.size))
            if (box_iou(taken, box) > _SAME_PLACE).any() or box_area(inside) < box_area(box) / 2:
                continue
            mask = moved(track.mask, track.placement(centre), picture.size)
            shown[track] = Sighting(inside, track.score, track.votes, mask)
            if change > _SAME and not self.search.detector.draws_masks:
                changed.append((track, centre, mask))
        masks = self._outline(picture.pixels, np.array([shown[track].box for track, _, _ in changed]))
        for (track, centre, old), mask in zip(changed, masks, strict=True):
            # No detection vouches for this box. A mask that spilt over would lead the next box astray.
            if mask.area < _SPILT * old.area and mask.iou(old) > 0.5:
                shown[track] = replace(shown[track], mask=mask)
                track.redraw(mask, picture.pixels, centre)
        return shown

    def _close_frame(self, picture: Picture, shown: dict[Track, Sighting]) -> dict[Track, Sighting]:
        back = (track for track in shown if not track.visible and picture.time - track.seen <= _UNDETECTED)
        self.returns = {track.id: track.frame for track in back}
        for track in self.tracks:
            track.visible = track in shown
            if track.visible:
                track.seen, track.frame = picture.time, picture.index
        ended = [track for track in self.tracks if self._has_ended(track, picture)]
        self.mistakes += [track.id for track in ended if not track.confirmed]
        self.tracks = [track for track in self.tracks if track not in ended]
        return {track: sighting for track, sighting in shown.items() if track not in ended}

    def _has_ended(self, track: Track, picture: Picture) -> bool:
        if not track.confirmed:
            return len(self.searches) == _TENTATIVE_MISSES and track.detected < self.searches[0]
        return picture.time - track.seen > (_LEAVING if track.is_leaving(picture.size) else _MEMORY)
