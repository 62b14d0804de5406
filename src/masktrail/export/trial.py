"""The footage on which an export is shaped, calibrated and checked."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from masktrail.core import Clip, MasktrailError, Size, Span
from masktrail.detect import detect_to_run
from masktrail.follow import Prompt, follow_to_run, read_prompts
from masktrail.follow.prompt import first_of_each
from masktrail.formats import read
from masktrail.results import Output, Progress
from masktrail.video import open_video, write_video
from masktrail.video.scene import draw_scene

_DRAWN_FRAMES = 4
_SIDES = 128, 4096


@dataclass(frozen=True)
class Trial:
    """`frames` of a `clip` like those that the model will meet. Without one, a clip of `size` is drawn.

    A model for `follow` needs `prompts` with a clip: a list, or a file as for `follow`, of which each
    object's first counts. `truth` is the clip's labels. `stills` says that it is unrelated photos.
    """

    clip: str | Path | None = None
    frames: Span = Span(0, 60)  # noqa: RUF009
    prompts: Sequence[Prompt] | str | Path = ()
    truth: str | Path | None = None
    stills: bool = False
    size: Size | None = None

    def ready(self, kind: str, scratch: Path) -> "Trial":
        """With a clip and, unless `kind` is ht-vis, a list of prompts. Bad input is refused here."""
        if kind == "ht-vis" and self.prompts:
            raise MasktrailError("an HT-VIS model finds objects by itself, and takes no prompts")
        if kind != "ht-vis" and self.stills:
            raise MasktrailError("objects cannot be followed through unrelated stills")
        if self.clip is None:
            return self._drawn(kind, scratch)
        if self.size:
            raise MasktrailError("--size is for an export without --clip; a clip has its own size")
        with closing(open_video(self.clip, stills=self.stills)) as video:
            if video.live:
                raise MasktrailError("a live video cannot be seen twice; record some and give that to --clip")
            given = (
                read_prompts(self.prompts, video) if isinstance(self.prompts, str | Path) else self.prompts
            )
        if kind != "ht-vis" and not given:
            raise MasktrailError("say what to follow in the clip, with --prompts or --box")
        return replace(self, prompts=list(first_of_each(given)))

    def run(self, folder: Path, stage: str, progress: Progress, **options: Any) -> list[Clip]:
        """The result of the model's own job, stored in `folder`. `options` are those of its session."""
        assert self.clip is not None
        output = Output(folder, formats=())
        options |= {"frames": self.frames, "progress": lambda _, *counts: progress(stage, *counts)}
        if self.prompts:
            follow_to_run(self.clip, self.prompts, output, **options)
        else:
            detect_to_run(self.clip, output, stills=self.stills, **options)
        return read(folder)

    def _drawn(self, kind: str, scratch: Path) -> "Trial":
        if self.prompts or self.truth or self.stills:
            raise MasktrailError("prompts, labels and --stills describe a clip; give it with --clip")
        size = self.size or (360, 640)
        if not _SIDES[0] <= min(size) <= max(size) <= _SIDES[1]:
            raise MasktrailError(f"--size has sides of {_SIDES[0]} to {_SIDES[1]}, not {size[1]}x{size[0]}")
        pictures, truth = zip(*islice(draw_scene(size=size), _DRAWN_FRAMES), strict=True)
        write_video(scratch / "drawn.mp4", pictures)
        first = truth[0].instances[0]
        prompts = {
            "ht-vis": [],
            "shape-motion": [Prompt(1, mask=first.mask)],
            "sam2": [Prompt(1, box=first.box)],
        }
        return Trial(scratch / "drawn.mp4", prompts=prompts[kind])
