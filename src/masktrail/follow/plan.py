"""A job's prompts, checked against its video."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace

from masktrail.core import MasktrailError, MasktrailWarning, Span
from masktrail.follow.prompt import Prompt, check_count, merged
from masktrail.video import Video


@dataclass(frozen=True)
class Plan:
    """`prompts` by frame, in rising order, and for each object the first frame in which one shows it."""

    span: Span
    prompts: dict[int, list[Prompt]]
    starts: dict[int, int]

    @classmethod
    def of(cls, prompts: Iterable[Prompt], video: Video, span: Span) -> "Plan":
        """Refuses whatever can be seen to be wrong before any frame is followed."""
        if video.length is not None and span.start >= video.length:
            raise MasktrailError(
                f"{video.source} has no frame {span.start}: its frames are 0 to {video.length - 1}"
            )
        by_frame: dict[int, list[Prompt]] = {}
        for prompt in prompts:
            frame = span.start if prompt.frame is None else prompt.frame
            by_frame.setdefault(frame, []).append(replace(prompt, frame=frame))
        labels = {item.id: item.label for group in by_frame.values() for item in group if item.label}
        ids = {item.id for group in by_frame.values() for item in group}
        if not ids:
            raise MasktrailError("there is nothing to follow: give a mask, a box or a point")
        check_count(len(ids))
        plan = cls(span, {}, {})
        for frame, group in sorted(by_frame.items()):
            _check_frame(frame, group[0], video, span)
            plan.prompts[frame] = [
                replace(item, label=labels.get(item.id)) for item in merged(group, video.size)
            ]
            for item in plan.prompts[frame]:
                if item.shows_object:
                    plan.starts.setdefault(item.id, frame)
        if unseen := ids - plan.starts.keys():
            raise MasktrailError(
                f"no prompt shows object {min(unseen)}: it needs a box, a point or a mask with pixels"
            )
        video.keep(plan.prompts)
        return plan

    def forwards(self, frame: int) -> list[Prompt]:
        """The prompts that a pass from the first frame meets here."""
        return [item for item in self.prompts.get(frame, ()) if self.starts[item.id] <= frame]

    def backwards(self, frame: int) -> list[Prompt]:
        """The prompts that say where an object is not, before the first that shows it."""
        return [item for item in self.prompts.get(frame, ()) if self.starts[item.id] > frame]

    def shown_in(self, frames: range) -> dict[int, list[int]]:
        """For each object, those of `frames` in which a prompt shows it."""
        shown: dict[int, list[int]] = {}
        for frame, group in self.prompts.items():
            for item in group:
                if item.shows_object and frame in frames:
                    shown.setdefault(item.id, []).append(frame)
        return shown

    def warn_of_unreached(self, last: int, video: Video) -> None:
        """A live or damaged video may end, at frame `last`, before a prompt's frame."""
        if missed := [frame for frame in self.prompts if frame > last]:
            message = (
                f"{video.source} ended before frame {missed[0]}, so the prompts from there on were not used"
            )
            warnings.warn(message, MasktrailWarning, 2)


def _check_frame(frame: int, prompt: Prompt, video: Video, span: Span) -> None:
    if video.length is not None and frame >= video.length:
        reason = video.broke_off or f"the frames of {video.source} are 0 to {video.length - 1}"
        raise MasktrailError(f"{prompt} is outside the video: {reason}")
    if frame not in span:
        raise MasktrailError(f"{prompt} is not in the chosen frames {span}")
