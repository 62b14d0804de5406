"""Histories of masks for the motion module: from real tracks, and from stills in simulated motion."""

from collections.abc import Sequence

import numpy as np

from masktrail.core import Mask, MasktrailError
from masktrail.detect.geometry import moved
from masktrail.models.shape_motion import MotionPredictor
from masktrail.models.shape_motion.history import History, centroid
from masktrail.models.shape_motion.settings import HISTORY
from masktrail.train.data.canvas import Random, placing, spread, turning
from masktrail.train.data.corpus import Corpus, Example
from masktrail.train.task import Batch, Figures

_SMALLEST = 30
_MOST_SCORED = 1500


Track = list[Mask]


class Tracks:
    """Each stretch of frames in which an object has a mask."""

    def __init__(self, corpus: Corpus) -> None:
        by_video = [_stretches(reel) for reel in corpus.reels]
        if not any(by_video):
            raise MasktrailError("the motion module needs masks, and the labels have none")
        self._still = [track[0] for tracks in by_video for track in tracks if len(track) <= 2]
        self._videos = [long for tracks in by_video if (long := [each for each in tracks if len(each) > 2])]
        self.moving = [track for tracks in self._videos for track in tracks]

    def draw(self, random: Random, side: int, count: int) -> Batch:
        """`planes` of `History` and, twice as fine, the `last` mask and the `target`: next mask and frame."""
        samples = []
        for _ in range(count):
            simulate = not self.moving or (self._still and random.random() < 0.15)
            *masks, following = self._simulated(random) if simulate else self._real(random)
            history = History.of(masks)
            sample = (
                history.planes(side),
                history.plane(masks[-1], 1, 2 * side)[:1],
                history.plane(following, 0, 2 * side)[:2],
            )
            for axis, chance in (-1, 0.5), (-2, 0.2):
                if random.random() < chance:
                    sample = np.flip(sample[0], axis), np.flip(sample[1], axis), np.flip(sample[2], axis)
                    sample[0][:, 1 - axis] *= -1
            samples.append(sample)
        return dict(zip(("planes", "last", "target"), map(np.stack, zip(*samples, strict=True)), strict=True))

    def score(self, predictor: MotionPredictor) -> Figures:
        """The mean IoU of next masks: the module's, and those of two guesses that need no training."""
        cases = [(track, at) for track in self.moving for at in range(2, len(track))]
        scores = []
        for track, at in cases[:: len(cases) // _MOST_SCORED + 1]:
            masks = track[max(at - HISTORY, 0) : at]
            guesses = predictor.predict(masks), masks[-1], at_constant_velocity(masks)
            scores.append([guess.iou(track[at]) for guess in guesses])
        names = "next-mask IoU", "by repeating", "by constant velocity"
        return dict(zip(names, np.mean(scores, 0).tolist(), strict=True))

    def _real(self, random: Random) -> Track:
        # A video with a hundred cars would otherwise be all that is seen.
        tracks = self._videos[random.integers(len(self._videos))]
        weights = np.sqrt([len(each) for each in tracks])
        track = tracks[random.choice(len(tracks), p=weights / weights.sum())]
        length = min(int(random.choice([3, 4, 5], p=(0.1, 0.1, 0.8))), len(track))
        stride = min(int(random.choice([1, 2, 3], p=(0.7, 0.2, 0.1))), (len(track) - 1) // (length - 1))
        start = random.integers(len(track) - stride * (length - 1))
        return track[start::stride][:length][:: -1 if random.random() < 0.3 else 1]

    def _simulated(self, random: Random) -> Track:
        mask = self._still[random.integers(len(self._still))]
        centre, size = centroid(mask), np.sqrt(mask.area)
        degrees, zoom, velocity = random.normal(0, 2), spread(random, 1.08), random.normal(0, 0.1 * size, 2)
        track = []
        for time in range(-2, 3):
            shift = time * velocity + random.normal(0, 0.01 * size, 2)
            track.append(
                moved(mask, placing(turning(time * degrees, zoom**time), centre, centre + shift), mask.size)
            )
        return track if all(each.area for each in track) else [mask] * len(track)


def _stretches(reel: list[Example]) -> list[Track]:
    stretches: list[Track] = []
    running: dict[int, Track] = {}
    for example in reel:
        masks = {item.id: item.mask for item in example.objects if item.mask and item.mask.area >= _SMALLEST}
        running = {id_: running.get(id_, []) for id_ in masks}
        stretches += [track for track in running.values() if not track]
        for id_, track in running.items():
            track.append(masks[id_])
    return stretches


def at_constant_velocity(masks: Sequence[Mask]) -> Mask:
    """The last mask, shifted as far as its centroid moved in the last step."""
    return moved(masks[-1], placing(np.eye(2), centroid(masks[-2]), centroid(masks[-1])), masks[-1].size)
