"""What is done to each video: the two jobs behind one interface."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from masktrail.core import Span
from masktrail.detect import DetectSession, Line, Zone, detect_to_run
from masktrail.follow import FollowSession, Prompt, follow_to_run, read_mask_prompts, read_prompts
from masktrail.follow.prompt import first_of_each
from masktrail.follow.prompt_files import to_json
from masktrail.results import Output
from masktrail.video import open_video


@dataclass(frozen=True)
class Following:
    """`prompts` are for every video that has no file of its own. `options` are those of `FollowSession`."""

    frames: Span
    options: dict[str, Any]
    prompts: Sequence[Prompt]
    first: bool

    def open_session(self) -> FollowSession:
        return FollowSession(**self.options)

    def run(self, session: FollowSession, video: Path, file: Path | None, output: Output) -> None:
        with closing(open_video(video)) as footage:
            given = self.prompts
            if file:
                given = (read_mask_prompts if file.suffix.lower() == ".png" else read_prompts)(file, footage)
            chosen = first_of_each(given) if self.first else given
            follow_to_run(footage, chosen, output, frames=self.frames, session=session)

    def describe(self) -> object:
        return self.frames, sorted(self.options.items()), list(map(to_json, self.prompts)), self.first


@dataclass(frozen=True)
class Detecting:
    """`options` are those of `DetectSession`."""

    frames: Span
    options: dict[str, Any]
    lines: Sequence[Line]
    zones: Sequence[Zone]

    def open_session(self) -> DetectSession:
        return DetectSession(**self.options)

    def run(self, session: DetectSession, video: Path, file: Path | None, output: Output) -> None:
        detect_to_run(video, output, frames=self.frames, lines=self.lines, zones=self.zones, session=session)

    def describe(self) -> object:
        return self.frames, sorted(self.options.items()), list(self.lines), list(self.zones)


Work = Following | Detecting
