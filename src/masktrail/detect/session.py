"""Detecting objects in frames that come one at a time."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from masktrail.core import Box, Frame, Instance, Mask, MasktrailError, Picture
from masktrail.core.boxes import Floats, box_area, common, frame_box
from masktrail.core.frame import DEFAULT_LABEL
from masktrail.core.settings import Changes
from masktrail.detect.classes import choose_classes
from masktrail.detect.geometry import around
from masktrail.detect.overlaps import disjoint
from masktrail.detect.paper_rule import PaperTracker
from masktrail.detect.saving import pack, unpack
from masktrail.detect.search import Search
from masktrail.detect.sighting import Sighting
from masktrail.detect.track import CONFIRMING_HITS, Track
from masktrail.detect.tracker import Tracker
from masktrail.models.detector import DEFAULT_DETECTOR, HubDetector
from masktrail.models.findings import Detector
from masktrail.models.folder import find_trained, refuse_settings
from masktrail.models.ht_vis import HtVis
from masktrail.models.sam2 import DEFAULT_MODEL, Sam2
from masktrail.models.sam2.boxes import masks_for_boxes
from masktrail.motion import CameraMotion, compose
from masktrail.runtime import Runtime, open_runtime
from masktrail.video.feeding import next_picture

_SMALLEST_TILE = 128
_TRACKERS = {"motion": Tracker, "paper": PaperTracker}


class DetectSession:
    """Finds, outlines and tracks the objects of `classes`, or of every class that `model` knows.

    A detection below `min_score` (by default the model's own) starts no track. With `stills`, no picture has
    to do with another. `tile` is the side of tiles in pixels, 0 for none, or None to tile where it is needed.
    `interval` is the most seconds between runs of the detector, 0 for every frame, or None to choose.
    `settings` change those of an HT-VIS model, and `association="paper"` gives it the paper's own rule.
    """

    def __init__(
        self,
        *,
        classes: str | Sequence[str] | None = None,
        min_score: float | None = None,
        stills: bool = False,
        tile: int | None = None,
        interval: float | None = None,
        model: str | Path | Detector = DEFAULT_DETECTOR,
        mask_model: str | Path = DEFAULT_MODEL,
        settings: Changes | None = None,
        association: str = "motion",
        device: str | Runtime = "auto",
    ) -> None:
        if min_score is not None and not 0 < min_score <= 1:
            raise MasktrailError(f"the least score is above 0 and at most 1, not {min_score:g}")
        if tile and tile < _SMALLEST_TILE:
            raise MasktrailError(f"a tile is {_SMALLEST_TILE} pixels or more, or 0 for no tiles, not {tile}")
        if interval is not None and not 0 <= interval <= 1:
            raise MasktrailError(f"the interval is from 0 to 1 second, not {interval:g}")
        if association not in _TRACKERS:
            raise MasktrailError(f"unknown association {association!r}; choose {' or '.join(_TRACKERS)}")
        self.runtime, self._device = open_runtime(device, model=model), device
        self._mask_model, self._stills = mask_model, stills
        detector = self._open(model, settings)
        columns = choose_classes(detector.labels, classes)
        self._labels = [detector.labels[column] for column in columns]
        min_score = min_score or detector.min_score
        if association == "paper" and not detector.gives_embeddings:
            raise MasktrailError("the paper's association needs the embeddings of an HT-VIS model")
        self.choices = {
            "classes": self._labels,
            "least score": min_score,
            "stills": stills,
            "tile": tile,
            "interval": interval,
            "model": str(model) if isinstance(model, str | Path) else type(model).__name__,
            "mask model": str(mask_model),
            "settings": dict(settings) if settings else None,
            "association": association,
        }
        """What decides the result, ready for JSON."""
        if not detector.draws_masks:
            self._sam = self._open_sam()
        self._search = Search(detector, columns, min_score, tile)
        self._interval, self._tracker_class = interval, _TRACKERS[association]
        self.reset()

    def reset(self) -> None:
        """Start on another video, with the models that are loaded."""
        self.tracker = self._tracker_class(self._search, self._outline, self._interval)
        self._camera, self._pose = CameraMotion(), np.eye(2, 3)
        self._picture: Picture | None = None
        self._shown: dict[Track, Sighting] = {}

    def step(self, picture: Picture | NDArray[np.uint8]) -> Frame:
        """The objects in the next frame. Bare pixels, uint8 RGB, are taken to come at 24 frames a second."""
        last, picture = self._picture, next_picture(picture, self._picture)
        if last and not self._stills and picture.time < last.time:
            raise MasktrailError(f"frame {picture.index} is earlier than the one before; reset the session")
        motion = np.eye(2, 3) if self._stills else self._camera.step(picture.pixels)
        self._picture, self._pose = picture, compose(motion, self._pose)
        if last is None or self._stills or self._camera.cut:
            self._shown = self.tracker.step(picture, None, 0)
        else:
            self._shown = self.tracker.step(picture, motion, picture.time - last.time)
        return self.frame

    @property
    def frame(self) -> Frame:
        """The latest frame, with any changes made since its step."""
        picture = self._latest
        instances = [
            Instance(
                track.id,
                around(seen.box, seen.mask),
                seen.mask,
                track.label or self._labels[track.votes.argmax()],
                round(seen.score, 4),
                model_labelled=True,
            )
            for track, seen in self._shown.items()
            if not track.dropped
        ]
        camera = None if self._stills else tuple(self._pose.ravel().tolist())
        return Frame(picture.index, disjoint(instances), picture.size, picture.time, picture.name, camera)

    def add(self, box: Box, label: str = DEFAULT_LABEL) -> int:
        """Start a track that the detector missed in the latest frame, and return its id."""
        sighting = self._sight(box, label)
        track = self.tracker.start(sighting, self._latest)
        track.label, track.hits, self._shown[track] = label, CONFIRMING_HITS, sighting
        return track.id

    def correct(self, id: int, *, box: Box | None = None, label: str | None = None) -> Frame:
        """Say where an object is in the latest frame, or what it is."""
        track = self._track(id)
        label = label or track.label or self._labels[track.votes.argmax()]
        if box is not None:
            sighting = self._sight(box, label)
            vars(track).update(vars(Track.start(id, sighting, self._latest)))
            self._shown[track] = sighting
        track.label, track.hits, track.dropped = label, CONFIRMING_HITS, False
        return self.frame

    def drop(self, id: int) -> Frame:
        """Stop reporting an object, from the latest frame on."""
        self._track(id).dropped = True
        return self.frame

    def state(self) -> dict[str, Any]:
        """All that `restore` needs besides pictures, ready for JSON."""
        return {
            "frame": self._latest.index,
            "camera": self._camera.state(),
            "pose": self._pose.tolist(),
            "tracks": [] if self._stills else [pack(track) for track in self.tracker.tracks],
            "next id": self.tracker.next_id,
            "searches": self.tracker.searches,
            "untiled until": self._search.untiled_until,
            "looks back": self._search.looks_back and not self._stills,
        }

    def restore(self, state: dict[str, Any], earlier: Callable[[int], Picture]) -> None:
        """Go on from a `state`. `earlier(n)` gives the picture n steps before the one it was taken at."""
        self.reset()
        self._picture, self._pose = earlier(0), np.array(state["pose"])
        self._camera.restore(state["camera"], lambda steps: earlier(steps).pixels)
        self.tracker.tracks = [unpack(track) for track in state["tracks"]]
        self.tracker.next_id, self.tracker.searches = state["next id"], state["searches"]
        self._search.reset()
        # The features that a model carries on depend on the last two pictures that it searched.
        searched = map(earlier, count())
        times = reversed(self.tracker.searches) if state.get("looks back") else ()
        for picture in reversed([next(item for item in searched if item.time <= time) for time in times]):
            self._search.untiled_until = state["untiled until"]
            self._search.run(picture.pixels, picture.time)
        self._search.untiled_until = state["untiled until"]

    def _open(self, model: str | Path | Detector, settings: Changes | None) -> Detector:
        if isinstance(model, str | Path) and (trained := find_trained(model, "ht-vis")):
            return HtVis.open(trained, self.runtime, settings)
        refuse_settings(model, settings)
        return HubDetector(model, self.runtime) if isinstance(model, str | Path) else model

    @cached_property
    def _sam(self) -> Sam2:
        return self._open_sam()

    def _open_sam(self) -> Sam2:
        return Sam2(self._mask_model, open_runtime(self._device, model=self._mask_model))

    def _outline(self, pixels: NDArray[np.uint8], boxes: Floats) -> list[Mask]:
        return masks_for_boxes(self._sam, pixels, boxes) if len(boxes) else []

    @property
    def _latest(self) -> Picture:
        if self._picture is None:
            raise MasktrailError("the session has seen no frame yet")
        return self._picture

    def _track(self, id: int) -> Track:
        for track in self.tracker.tracks:
            if track.id == id:
                return track
        raise MasktrailError(f"no object {id} is being tracked")

    def _sight(self, box: Box, label: str) -> Sighting:
        picture = self._latest
        inside = common(np.array(box, float), frame_box(picture.size))
        if not box_area(inside) >= 1:
            raise MasktrailError(f"the box {box} covers none of the frame")
        votes = np.array([name == label for name in self._labels], float)
        [sighting] = self.tracker.describe(picture.pixels, [Sighting(inside, 1.0, votes)])
        return sighting
