"""Association as HT-VIS has it from SipMask: by embedding, overlap and class, with no model of motion."""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_softmax

from masktrail.core import Picture
from masktrail.core.boxes import box_iou
from masktrail.detect.sighting import Sighting
from masktrail.detect.track import CONFIRMING_HITS, Track
from masktrail.detect.tracker import Tracker
from masktrail.motion import Matrix

_OVERLAP, _SAME_CLASS = 2.0, 10.0
_MOST_TRACKS = 1000
"""The paper's tracks never end. Ours do once there are so many, oldest first, so that memory stays flat."""


class PaperTracker(Tracker):
    """Runs the model on every frame, and reports its strong findings alone."""

    def step(self, picture: Picture, camera: Matrix | None, seconds: float) -> dict[Track, Sighting]:
        if camera is None:
            self.tracks, self.searches = [], []
            self.search.reset()
        self.searches = [*self.searches[-1:], picture.time]
        found = [
            item
            for item in self.search.run(picture.pixels, picture.time)
            if item.score >= self.search.min_score
        ]
        tracks, shown = list(self.tracks), {}
        for sighting, choice in zip(found, choose_tracks(tracks, found), strict=True):
            if choice is None:
                continue
            track = self.start(sighting, picture) if choice == len(tracks) else tracks[choice]
            if choice < len(tracks):
                kept = {"votes": track.votes + sighting.votes, "label": track.label, "dropped": track.dropped}
                vars(track).update(vars(Track.start(track.id, sighting, picture)), **kept)
            track.hits, shown[track] = CONFIRMING_HITS, sighting
        self.tracks = sorted(self.tracks, key=lambda track: track.frame)[-_MOST_TRACKS:]
        return shown


def choose_tracks(tracks: Sequence[Track], sightings: Sequence[Sighting]) -> list[int | None]:
    """For each sighting, its track's place, `len(tracks)` for a new one, or None if a rival fits better."""
    if not tracks or not sightings:
        return [len(tracks)] * len(sightings)
    looks = np.array([item.look for item in sightings])
    # A track that the user began has no embedding.
    known = np.array([t.look if t.look.size == looks.shape[1] else 0 * looks[0] for t in tracks])
    merit = log_softmax(np.column_stack([looks @ known.T, np.zeros(len(looks))]), 1)  # Eq. 11
    merit += np.log([[item.score] for item in sightings])
    merit[:, :-1] += _OVERLAP * box_iou(np.array([[item.box] for item in sightings]), [t.box for t in tracks])
    merit[:, :-1] -= _SAME_CLASS * np.not_equal(
        [[item.votes.argmax()] for item in sightings], [track.votes.argmax() for track in tracks]
    )
    choices, best = merit.argmax(1), merit.max(1)
    return [
        int(choice)
        if choice == len(tracks) or np.where(choices == choice, best, -np.inf).argmax() == row
        else None
        for row, choice in enumerate(choices)
    ]
