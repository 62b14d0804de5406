"""Adding what `detect` finds to a run."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from masktrail.core import Frame, Instance, MasktrailError, Picture, Span
from masktrail.core.boxes import box_iou, shared_area
from masktrail.detect import detect_to_run
from masktrail.edit.drawing import instances_in, with_mask
from masktrail.edit.reel import Reel
from masktrail.edit.watch import Watch
from masktrail.results import Output
from masktrail.store import Details, EditableRun, Run, Step
from masktrail.video import Video
from masktrail.video.video import EVERY_FRAME

_SAME_OBJECT = 0.5


def detect(run: EditableRun, video: Video, frames: Span, step: Step, watch: Watch, **options: Any) -> int:
    """Add each frame's objects as they are found, and at the end as hindsight has them. Returns how many.

    The job runs in a folder of its own, just as the command would, and ends early as if the video did.
    """
    findings, footage = _Findings(run, step), _Stoppable(video, watch)
    with TemporaryDirectory(prefix="masktrail-") as scratch:

        def progress(stage: str, done: int, total: int | None) -> None:
            if stage == "detecting":
                with Run.open(scratch) as found:
                    frame = found.frame(frames.start + (done - 1) * frames.step)
                if frame:
                    findings.add(frame)
                    watch.frame = frame.index
            watch.report(stage, done, total)

        output = Output(Path(scratch), formats=())
        try:
            detect_to_run(footage, output, frames=frames, progress=progress, **options)
        except MasktrailError:
            if watch.stopped and not output.run_file.exists():
                return 0
            raise
        with Run.open(scratch) as found:
            for done, frame in enumerate(found.frames(), 1):
                findings.add(frame)
                watch.report("storing", done, len(found))
    return len(set(findings.ids.values()) & set(run.ids()))


class _Stoppable(Reel):
    def __init__(self, video: Video, watch: Watch) -> None:
        super().__init__(video)
        self._watch = watch

    def pictures(self, span: Span = EVERY_FRAME) -> Iterator[Picture]:
        return takewhile(lambda _: not self._watch.stopped, self._video.pictures(span))


class _Findings:
    """Gives the detector's tracks `ids` of their own in the run, whose earlier objects stay as they are."""

    def __init__(self, run: EditableRun, step: Step) -> None:
        self._run, self._step = run, step
        self.ids: dict[int, int] = {}

    def add(self, frame: Frame) -> None:
        """Store a frame's findings in place of those that were stored for it before."""
        run, ours = self._run, set(self.ids.values())
        with run.writing(self._step):
            run.add_frame(replace(frame, camera=None))
            stored = instances_in(run, frame.index)
            earlier = [item for item in stored.values() if item.id not in ours]
            fresh = filter(None, (_beside(item, earlier) for item in frame.instances))
            found = {self._id_of(item): item for item in fresh}
            for id_ in found.keys() | (ours & stored.keys()):
                run.put_instance(frame.index, id_, found.get(id_))

    def _id_of(self, item: Instance) -> int:
        if item.id not in self.ids:
            self.ids[item.id] = self._run.next_id()
        self._run.put_details(self.ids[item.id], Details(item.label))
        return self.ids[item.id]


def _beside(item: Instance, earlier: Sequence[Instance]) -> Instance | None:
    """A finding without the pixels of earlier objects, or None if it is one of them."""
    mask = item.mask
    for other in (other for other in earlier if shared_area(item.box, other.box)):
        if box_iou(item.box, other.box) > _SAME_OBJECT:
            return None
        mask = mask - other.mask if mask and other.mask else mask
    if not (mask and item.mask) or mask == item.mask:
        return item
    return with_mask(item, mask) if mask.area > (1 - _SAME_OBJECT) * item.mask.area else None
