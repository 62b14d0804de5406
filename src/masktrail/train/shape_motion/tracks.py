"""Histories of masks for the motion module: from real tracks, and from stills in simulated motion."""

from collections.abc import Sequence

import numpy as np

from masktrail.core import Mask, MasktrailError
from masktrail.detect.geometry import moved
from masktrail.models.shape_motion import MotionPredictor
from masktrail.models.shape_motion.history import History, centroid
from masktrail.models.shape_motion.settings import HISTORY
from masktrail.train.data.canvas import Random, placing, spread, turning
from masktrail.train.data.corpus import Corpus
from masktrail.train.task import Batch, Figures

_SMALLEST = 30
_MOST_SCORED = 1500


Track = list[Mask]


class Tracks:
    """Each stretch of frames in which an object has a mask."""

    def __init__(self, corpus: Corpus) -> None:
        stretches: list[Track] = []
        for reel in corpus.reels:
            running: dict[int, Track] = {}
            for example in reel:
                masks = {
                    item.id: item.mask
                    for item in example.objects
                    if item.mask and item.mask.area >= _SMALLEST
                }
                running = {id_: running.get(id_, []) for id_ in masks}
                for id_, track in running.items():
                    stretches += [] if track else [track]
                    track.append(masks[id_])
        self.moving = [track for track in stretches if len(track) > 2]
        self._still = [track[0] for track in stretches if len(track) <= 2]
        if not stretches:
            raise MasktrailError("the motion module needs masks, and the labels have none")
        # Long tracks would otherwise be all that is seen.
        weights = np.sqrt([len(track) for track in self.moving])
        self._weights = weights / weights.sum() if self.moving else weights

    def draw(self, random: Random, side: int, count: int) -> Batch:
        """`planes` of `History`, and the `target`: the next mask and the frame, in the next window."""
        planes, targets = [], []
        for _ in range(count):
            simulate = not self.moving or (self._still and random.random() < 0.15)
            *masks, following = self._simulated(random) if simulate else self._real(random)
            history = History.of(masks)
            steps = np.concatenate([history.planes(side), history.plane(following, 0, side)[None]])
            if random.random() < 0.5:
                steps = steps[..., ::-1] * np.array([1, 1, -1, 1], np.float32)[:, None, None]
            planes.append(steps[:-1])
            targets.append(steps[-1, :2])
        return {"planes": np.stack(planes), "target": np.stack(targets)}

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
        track = self.moving[random.choice(len(self.moving), p=self._weights)]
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


def at_constant_velocity(masks: Sequence[Mask]) -> Mask:
    """The last mask, shifted as far as its centroid moved in the last step."""
    return moved(masks[-1], placing(np.eye(2), centroid(masks[-2]), centroid(masks[-1])), masks[-1].size)
