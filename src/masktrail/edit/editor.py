"""A video and its run, with every way to change the run."""

import re
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, Self

import numpy as np

from masktrail.core import Box, Frame, Mask, MasktrailError, Span
from masktrail.core.frame import DEFAULT_LABEL
from masktrail.edit import drawing, exporting, tracks
from masktrail.edit.following import Follower
from masktrail.edit.opening import start_run, video_of
from masktrail.edit.overview import Overview
from masktrail.edit.reel import Reel
from masktrail.edit.segmenter import Segmenter
from masktrail.edit.watch import Watch
from masktrail.follow import Prompt
from masktrail.follow.presets import DEFAULT_PRESET
from masktrail.follow.prompt import Click
from masktrail.models.sam2 import DEFAULT_MODEL
from masktrail.results import Output
from masktrail.store import RUN_FILE, Details, EditableRun, Step
from masktrail.video.video import EVERY_FRAME

LONGEST_TEXT = 200
WIDEST_BRUSH = 1000


class Editor:
    """A context manager that holds the run in `folder`, or starts one. `video` is None for the run's own.

    Each edit is one transaction and one step to undo. A long job stores each frame as it comes, and may run
    in another thread, but masks are changed by one caller at a time. With `stills`, a new run is of unrelated
    images. `model`, `preset` and `device` are as for `follow`.
    """

    def __init__(
        self,
        video: str | Path | None,
        folder: str | Path,
        *,
        stills: bool = False,
        model: str | Path = DEFAULT_MODEL,
        preset: str = DEFAULT_PRESET,
        device: str = "auto",
    ) -> None:
        self.segmenter = Segmenter(model, preset, device)
        output = Output(Path(folder).parent if Path(folder).name == RUN_FILE else folder, resume=True)
        with ExitStack() as resources:
            resources.enter_context(output.locked())
            output.check_free()
            if not output.run_file.exists():
                start_run(video, Path(output.folder), stills)
            self.run = resources.enter_context(EditableRun.open(output.run_file))
            self.video = resources.enter_context(closing(Reel(video_of(self.run, video, stills))))
            self._resources = resources.pop_all()
        self.stills = bool(self.run.settings.get("stills"))
        self.frames = range(self.video.length or 0)
        self.overview = Overview(self.run, None if self.stills else self.video.size)
        self._follower = Follower(self.run, self.video, self.segmenter)
        self._last_drawn = Step("")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def frame(self, index: int) -> Frame:
        """A frame's objects. One that is not stored has none."""
        return self.run.frame(self._index(index)) or Frame(index)

    def prompt(
        self,
        index: int,
        id: int | None = None,
        *,
        box: Box | None = None,
        points: Sequence[Click] = (),
        negative_points: Sequence[Click] = (),
        label: str = DEFAULT_LABEL,
        sight: Box | None = None,
    ) -> int:
        """Click on or off an object, or put a box around it. Without an `id`, it is a new one of `label`.

        `sight` is the part of the frame that the user has zoomed in on, which tells a first click's scale.
        """
        picture, label = self.video.picture(index), _text(label) or DEFAULT_LABEL
        said = Prompt(self._drawn_on(index, id), box=box, points=points, negative_points=negative_points)
        prompt = drawing.with_earlier(self.run, index, said.fitted(picture.size)).fitted(picture.size)
        if not prompt.shows_object:
            raise MasktrailError("there is no mask here to take from: click on the object first")
        if sight and len(prompt.clicks) == 1 and not (prompt.box or prompt.mask):
            prompt = self.segmenter.kept_in_sight(picture, prompt, sight)
        mask = self.segmenter.mask(picture, prompt) or drawing.no_pixels(picture.size)
        mask = drawing.without_neighbours(mask, prompt, drawing.instances_in(self.run, index))
        return self._draw(Step("Box" if box else "Click", index), prompt, mask, True, label)

    def paint(
        self,
        index: int,
        id: int | None,
        points: Sequence[Click],
        width: float,
        *,
        erase: bool = False,
        label: str = DEFAULT_LABEL,
    ) -> int:
        """Add or erase a stroke through `points`. A mask that a model began stays model-labelled."""
        if not (1 <= width <= WIDEST_BRUSH and len(points) and np.isfinite(points).all()):
            raise MasktrailError(f"a stroke needs a point, and a width from 1 to {WIDEST_BRUSH} pixels")
        size, id = self.video.picture(index).size, self._drawn_on(index, id)
        item = drawing.instances_in(self.run, index).get(id)
        before = item.mask if item and item.mask else drawing.no_pixels(size)
        stroke = drawing.stroke_mask(points, width, size)
        mask = before - stroke if erase else before | stroke
        if mask == before:
            return id
        by_model = bool(item and item.mask and item.model_labelled)
        step = Step("Erase" if erase else "Brush", index)
        return self._draw(step, Prompt(id, mask=mask), mask, by_model, _text(label) or DEFAULT_LABEL)

    def follow(
        self, ids: Sequence[int], index: int, to: int | None = None, watch: Watch | None = None
    ) -> None:
        """Follow objects from a frame `to` a later or an earlier one, or else to the end of the video."""
        if self.stills:
            raise MasktrailError("these images are unrelated, so nothing can be followed through them")
        last = self.frames[-1] if to is None else self._index(to)
        direction = -1 if last < index else 1
        frames = range(self._index(index), last + direction, direction)
        self._follower.follow(self._known(ids), frames, Step("Follow", index), watch or Watch())

    def carry(self, watch: Watch | None = None) -> None:
        """Carry corrections on to the frames around them. Undoing the last takes this back with it."""
        step = Step("Correction", self._last_drawn.frame, self._last_drawn.number)
        self._follower.carry(step, watch or Watch())

    def detect(self, frames: Span = EVERY_FRAME, *, watch: Watch | None = None, **options: Any) -> int:
        """Add the objects that `detect` finds and the run lacks, and say how many. `options` are its own."""
        from masktrail.edit.detecting import detect

        options = {"stills": self.stills, "device": self.segmenter.device, **options}
        step = Step("Detect", self._index(frames.start))
        return detect(self.run, self.video, frames, step, watch or Watch(), **options)

    def describe(
        self,
        ids: Sequence[int],
        *,
        label: str | None = None,
        name: str | None = None,
        colour: str | None = None,
    ) -> None:
        """Give objects a class, a name, or a colour as `#rrggbb`."""
        if colour is not None and not re.fullmatch("#[0-9a-fA-F]{6}", colour):
            raise MasktrailError(f"{colour!r} is not a colour of the form #rrggbb")
        given = {"label": label, "name": name, "colour": colour}
        changes = {key: _text(value) for key, value in given.items() if value is not None}
        if changes.get("label") == "":
            raise MasktrailError("a class needs a name")
        with self.run.writing(Step("Relabel" if label else "Colour" if colour else "Rename")):
            for id_ in self._known(ids):
                self.run.put_details(id_, self._details(id_)._replace(**changes))

    def delete(self, ids: Sequence[int], frames: Span = EVERY_FRAME) -> None:
        """Delete objects, or their masks in some frames. In a single frame, they then count as absent."""
        chosen = self._range(frames)
        with self.run.writing(Step("Delete", None if frames == EVERY_FRAME else frames.start)):
            shown = drawing.instances_in(self.run, chosen[0]) if len(chosen) == 1 else {}
            self.run.reassign(dict.fromkeys(self._known(ids)), chosen)
            for item in shown.values():
                if item.id in ids:
                    drawing.mark_absent(self.run, self.frame(chosen[0]), item.id)

    def merge(self, ids: Sequence[int]) -> None:
        """Make several objects one, which has the id, class and name of the first."""
        kept, *others = self._known(ids)
        if not others:
            raise MasktrailError("merging needs two objects or more")
        with self.run.writing(Step("Merge")):
            for other in others:
                if self.stills and self.run.frames_with(other) != self.run.frames_with(kept):
                    raise MasktrailError("objects of unrelated images cannot be merged")
                tracks.merge(self.run, kept, other, self.frames)

    def split(self, id: int, index: int) -> int:
        """Make what an object is from this frame on a new one of its class, and return that one's id."""
        label, shown = self._details(id).label, self.run.frames_with(id)
        if not (shown and shown[0] < index <= shown[-1]):
            raise MasktrailError(f"object {id} cannot be split at frame {index}: one part would be empty")
        with self.run.writing(Step("Split", index)):
            new = self.run.next_id()
            self.run.put_details(new, Details(label))
            self.run.reassign({id: new}, self.frames[index:])
        return new

    def swap(self, ids: Sequence[int], index: int) -> None:
        """Two objects took each other's identity: exchange their masks from this frame on."""
        if len(known := self._known(ids)) != 2:
            raise MasktrailError("swapping needs exactly two objects")
        with self.run.writing(Step("Swap", index)):
            self.run.reassign(dict(zip(known, known[::-1], strict=True)), self.frames[self._index(index) :])

    def mark_complete(self, frames: Span, box: Box | None = None) -> None:
        """Say that every object is labelled in a frame, or in the stored ones of several, or in a box."""
        chosen = self._range(frames)
        alone = self.video.picture(chosen[0]) if len(chosen) == 1 else None
        with self.run.writing(Step("Mark complete", frames.start)):
            if not self.run.unchecked:
                self.run.spell_out_marks()
            if alone:
                self.run.add_frame(drawing.blank(alone))
            self.run.mark_complete((index for index in self.run.indices().tolist() if index in chosen), box)

    def unmark(self, frames: Span) -> None:
        """Take back the marks of some frames."""
        with self.run.writing(Step("Unmark", self._index(frames.start))):
            self.run.spell_out_marks()
            marks = self.run.complete_regions or {}
            self.run.put_marks({index: boxes for index, boxes in marks.items() if index not in frames})

    def undo(self) -> Step | None:
        """Take back the latest step, if there is one, and say which it was."""
        return self.run.exchange(redo=False)

    def redo(self) -> Step | None:
        return self.run.exchange(redo=True)

    def export(self, format: str, watch: Watch | None = None) -> Path:
        """Write the run as it is now into its folder, in any writable format."""
        return exporting.export(self.run, format, watch or Watch())

    def _draw(self, step: Step, prompt: Prompt, mask: Mask, by_model: bool, label: str) -> int:
        assert step.frame is not None
        picture = self.video.picture(step.frame)
        with self.run.writing(step):
            if self.run.details(prompt.id) is None:
                self.run.put_details(prompt.id, Details(label))
            old = drawing.instances_in(self.run, picture.index).get(prompt.id)
            drawing.place(self.run, picture, prompt, mask, by_model)
            if not self.stills:
                self._follower.note_correction(picture.index, prompt.id, old)
        self._last_drawn = step
        return prompt.id

    def _drawn_on(self, index: int, id_: int | None) -> int:
        """The id to draw under. Among stills, an object belongs to one image."""
        if id_ is None:
            return self.run.next_id()
        self._details(id_)
        if self.stills and self.run.frames_with(id_) not in ([], [index]):
            raise MasktrailError(f"object {id_} is in another image; start a new one")
        return id_

    def _details(self, id_: int) -> Details:
        if not (details := 0 < id_ < 2**63 and self.run.details(id_)):
            raise MasktrailError(f"there is no object {id_}")
        return details

    def _known(self, ids: Sequence[int]) -> list[int]:
        if not ids:
            raise MasktrailError("no object is chosen")
        return [id_ for id_ in dict.fromkeys(ids) if self._details(id_)]

    def _index(self, index: int) -> int:
        if index not in self.frames:
            raise MasktrailError(f"there is no frame {index}: the frames are 0 to {self.frames[-1]}")
        return index

    def _range(self, frames: Span) -> range:
        if frames.step != 1:
            raise MasktrailError(f"the frames {frames} leave gaps; edit a whole stretch")
        return self.frames[self._index(frames.start) : frames.stop]


def _text(text: str) -> str:
    text = " ".join(text.split())
    if len(text) > LONGEST_TEXT or re.search("[\x00-\x1f\ud800-\udfff]", text):
        raise MasktrailError(f"a name or a class is plain text of at most {LONGEST_TEXT} characters")
    return text
