"""Following stored objects on from a frame, and carrying a correction as far as it changes anything.

Neither changes another object, or a frame in which a person has prompted or drawn the object: an anchor.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace

import cv2
import numpy as np

from masktrail.core import Instance, MasktrailError, Picture, Span
from masktrail.edit.drawing import as_prompt, blank, instances_in, no_pixels
from masktrail.edit.segmenter import Segmenter
from masktrail.edit.watch import Watch
from masktrail.follow import FollowSession, Prompt
from masktrail.follow.passes import recall
from masktrail.follow.prompt_files import to_json
from masktrail.store import Correction, EditableRun, Step
from masktrail.video import Video

_AGREEING_FRAMES, _ABSENT_FRAMES = 3, 24
"""A correction has run its course after so many frames with the same mask as before, or with none again."""
_LEAST_IOU, _LARGEST_PATCH, _SAME_THING = 0.8, 0.005, 0.4


class Follower:
    def __init__(self, run: EditableRun, video: Video, segmenter: Segmenter) -> None:
        self._run, self._video, self._segmenter = run, video, segmenter

    def note_correction(self, index: int, id_: int, old: Instance | None) -> None:
        """An object that was `old` in a frame is drawn anew, so the masks near it may be wrong too."""
        if new := instances_in(self._run, index).get(id_):
            for correction in Correction(index, id_, 1), Correction(index, id_, -1):
                if not _agree(new, old, correction.direction) and self._meets_masks(correction):
                    self._run.put_correction(correction, True)

    def follow(self, ids: Collection[int], frames: range, step: Step, watch: Watch) -> None:
        """Follow objects from the first of `frames` through the rest, in place of their masks there."""
        run, last = self._run, frames[0]
        for picture, found in self._outcomes(ids, frames, frames[1:], step, watch):
            with run.writing(step):
                run.add_frame(blank(picture))
                for id_, item in found.items():
                    run.put_instance(picture.index, id_, item)
                for correction in run.corrections():
                    if correction.id in ids and (correction.frame, correction.direction) == (
                        last,
                        frames.step,
                    ):
                        moved = correction._replace(frame=picture.index)
                        run.put_correction(correction, False)
                        run.put_correction(moved, self._meets_masks(moved))
            last = watch.frame = picture.index
            watch.report("following", frames.index(last), len(frames) - 1)

    def carry(self, step: Step, watch: Watch) -> None:
        """Carry on every correction. Where one has got to is stored with each frame, so it may be stopped."""
        while not watch.stopped and (corrections := self._run.corrections()):
            self._carry(corrections[0], step, watch)

    def _carry(self, correction: Correction, step: Step, watch: Watch) -> None:
        run, (start, id_, direction) = self._run, correction
        ahead, settled = self._ahead(correction), 0.0
        if ahead and self._sources(id_, self._up_to(start, direction)):
            frames = range(start, ahead[-1] + direction, direction)
            for picture, found in self._outcomes([id_], frames, set(ahead), step, watch):
                new, old = found[id_], instances_in(run, picture.index).get(id_)
                same = _agree(new, old, direction)
                settled = settled + 1 / (_AGREEING_FRAMES if new else _ABSENT_FRAMES) if same else 0
                with run.writing(step):
                    run.put_instance(picture.index, id_, old if same else new)
                    run.put_correction(correction, False)
                    run.put_correction(correction := correction._replace(frame=picture.index), True)
                watch.report("correcting", watch.done + 1, None)
                if round(settled, 6) >= 1:
                    break
            else:
                if watch.stopped:
                    return
        with run.writing(step):
            run.put_correction(correction, False)

    def _outcomes(
        self, ids: Collection[int], frames: range, wanted: Collection[int], step: Step, watch: Watch
    ) -> Iterator[tuple[Picture, dict[int, Instance | None]]]:
        """For the `wanted` ones after the first of `frames`, what the objects are that have no anchor."""
        run, done = self._run, self._up_to(frames[0], frames.step)
        self._outline_boxes(ids, self._video.picture(frames[0]), step)
        sources = {id_: self._sources(id_, done) for id_ in ids}
        if unseen := [id_ for id_, indices in sources.items() if not indices]:
            side = "before" if frames.step > 0 else "after"
            raise MasktrailError(
                f"object {unseen[0]} has no mask to follow in frame {frames[0]} or {side} it"
            )
        if len(frames) < 2:
            return
        session, anchors = self._segmenter.session(), {id_: set(run.anchors(id_)) for id_ in ids}
        with self._segmenter.lock:
            self._recall_first_anchors(session, ids, done)
            recall(session, self._video, run, done, sources)
        read = self._video.pictures if frames.step > 0 else self._video.pictures_backwards
        for picture in read(Span(min(frames[1], frames[-1]), max(frames[1], frames[-1]) + 1)):
            if watch.stopped:
                return
            if picture.index not in wanted:
                continue
            anchored = [id_ for id_ in ids if picture.index in anchors[id_]]
            self._outline_boxes(anchored, picture, step)
            stored, nothing = instances_in(run, picture.index), no_pixels(picture.size)
            prompts = [Prompt(id_, mask=stored[id_].mask if id_ in stored else nothing) for id_ in anchored]
            taken = [item.mask for item in stored.values() if item.mask and item.id not in ids]
            with self._segmenter.lock:
                found = {item.id: item for item in session.step(picture, prompts, taken=taken).instances}
            yield picture, {id_: found.get(id_) for id_ in ids if id_ not in anchored}

    def _recall_first_anchors(self, session: FollowSession, ids: Collection[int], done: range) -> None:
        """An object's first anchor says best what it is, even to a pass that has yet to come to it."""
        for id_ in ids:
            for index in self._sources(id_, range(self._video.length or 0))[:1]:
                if index not in done and index in self._run.anchors(id_):
                    known = [instances_in(self._run, index)[id_]]
                    session.recall(self._video.picture(index), known, [id_], gap=True)

    def _outline_boxes(self, ids: Collection[int], picture: Picture, step: Step) -> None:
        """Give a mask to those of the objects that are only a box here. The box stays, as their prompt."""
        for item in instances_in(self._run, picture.index).values():
            if item.id in ids and item.mask is None:
                prompt = as_prompt(item).fitted(picture.size)
                mask = self._segmenter.mask(picture, prompt)
                with self._run.writing(step):
                    self._run.put_instance(
                        picture.index, item.id, replace(item, mask=mask, model_labelled=True)
                    )
                    self._run.put_prompt(picture.index, item.id, to_json(prompt))

    def _up_to(self, index: int, direction: int) -> range:
        """The frames that a pass in this direction has behind it once it has done frame `index`."""
        return range(0, index + 1) if direction > 0 else range((self._video.length or 1) - 1, index - 1, -1)

    def _sources(self, id_: int, done: range) -> list[int]:
        """The frames to know an object by: its anchors among those `done`, or else the last that shows it."""
        shown = [index for index in self._run.frames_with(id_, masked=True)[:: done.step] if index in done]
        anchors = set(self._run.anchors(id_))
        return [index for index in shown if index in anchors] or shown[-1:]

    def _ahead(self, correction: Correction) -> list[int]:
        """The frames that a correction may change: the stored ones, up to a hole or the next anchor."""
        start, id_, direction = correction
        indices = self._run.indices()[::direction]
        indices = indices[(indices - start) * direction > 0]
        ends = (np.abs(np.diff(indices, prepend=start)) > self._run.stride) | np.isin(
            indices, self._run.anchors(id_)
        )
        return indices[: np.append(ends, True).argmax()].tolist()

    def _meets_masks(self, correction: Correction) -> bool:
        return not set(self._ahead(correction)[:_ABSENT_FRAMES]).isdisjoint(
            self._run.frames_with(correction.id)
        )


def _agree(new: Instance | None, old: Instance | None, direction: int) -> bool:
    """Whether two masks differ only along their outline, as those of any two passes do.

    The user has seen the frames before a correction, so there it is enough that they are of one thing.
    """
    if not (new and old and new.mask and old.mask):
        return new is old
    if direction < 0:
        return new.mask.iou(old.mask) > _SAME_THING
    difference = (new.mask - old.mask) | (old.mask - new.mask)
    if not difference.area:
        return True
    # An outline wavers by a share of the object's size. What is left after wearing that away is a real part.
    side = 2 * max(round(0.01 * np.sqrt(new.mask.area)), 1) + 1
    patches = cv2.erode(np.pad(difference.crop(), 1).view(np.uint8), np.ones((side, side), np.uint8))
    return (
        new.mask.iou(old.mask) >= _LEAST_IOU and cv2.countNonZero(patches) <= _LARGEST_PATCH * new.mask.area
    )
