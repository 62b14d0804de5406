"""Storing a job's frames as they come, and making the output files."""

import json
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any, Self

from masktrail.core import Frame, MasktrailError, MasktrailWarning, Picture, Span
from masktrail.formats import path_in_run, write_into_run
from masktrail.formats.staging import staged
from masktrail.results.output import Output
from masktrail.store import Run
from masktrail.video import Annotate, OverlayWriter, Video

Progress = Callable[[str, int, int | None], None]
"""Is told the stage, the frames done in it, and its total if that is known."""


@dataclass(frozen=True)
class Summary:
    """A finished run. `objects` counts the distinct objects of each label, and `seconds` is this call's."""

    folder: Path
    frames: int
    objects: dict[str, int]
    files: tuple[Path, ...]
    seconds: float
    runtime: str


class Recorder:
    """A context manager that holds a run folder for one job.

    `job` is the choices that decide the result. They are stored, and a run is resumed only with the same.
    Nothing on disk changes until the first frame is added, so bad input leaves an earlier run as it was.
    """

    def __init__(
        self, output: Output, video: Video, span: Span, job: dict[str, Any], progress: Progress | None = None
    ) -> None:
        self._output, self._video, self._span = output, video, span
        self.progress: Progress = progress or (lambda *_: None)
        footage = {"size": video.size, "name": video.name, "bytes": bytes_of(video.path)}
        self._job = json.loads(json.dumps({**job, "video": footage, "frames": str(span)}))
        self._started, self._resources = perf_counter(), ExitStack()
        self._run: Run | None = None
        self._live_overlay: OverlayWriter | None = None
        self._made: list[str] = []
        self.annotate: Annotate | None = None
        """Paints more on each frame of the overlay."""

    def __enter__(self) -> Self:
        with ExitStack() as resources:
            resources.enter_context(self._output.locked())
            self._output.check_free()
            if self._output.resume and self._output.run_file.exists():
                self._run = resources.enter_context(Run.open(self._output.run_file))
                self._check_resumable(self._run.settings)
            with suppress(MasktrailError), Run.open(self._output.run_file) as earlier:
                self._made = earlier.settings.get("formats", [])
            self._output.check_files(self._made, self._video.path)
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        self._resources.__exit__(*error)

    @property
    def state(self) -> dict[str, Any]:
        """What the job stored with its latest frame. It is empty until a frame is stored."""
        return self._run.settings.get("state", {}) if self._run is not None else {}

    @property
    def run(self) -> Run:
        """The stored run, once it is resumed or has a frame."""
        if self._run is None:
            raise MasktrailError(
                self._video.broke_off or f"{self._video.source} has none of the frames {self._span}"
            )
        return self._run

    def until_stopped(self) -> AbstractContextManager[None]:
        """A block that Ctrl-C ends in good order if the video is live, which has no other end."""
        return suppress(KeyboardInterrupt) if self._video.live else nullcontext()

    def report(self, stage: str, index: int) -> None:
        """Say that a forward pass over the chosen frames has finished frame `index`."""
        length = self._video.length or self._span.stop
        total = len(self._span.indices(length)) if length else None
        self.progress(stage, len(self._span.indices(index + 1)), total)

    def add(self, picture: Picture, frame: Frame, state: dict[str, Any], **settings: Any) -> None:
        """Store a frame in place of any with its index, and with it the `state` that resuming will need."""
        if self._run is None:
            self._start(frame, {"state": state, **settings})
        else:
            self._run.update({"state": state, **settings}, frame)
        if self._live_overlay:
            self._live_overlay.write(picture, frame)

    def finish(self, runtime: str) -> Summary:
        """Make the output files. `runtime` says what computed the frames."""
        run, folder, formats = self.run, Path(self._output.folder), self._output.formats
        if self._video.broke_off:
            warnings.warn(f"{self._video.broke_off}; the frames before it are kept", MasktrailWarning, 2)
        if dropped := self._video.dropped:
            message = f"{dropped} of {dropped + len(run)} frames were dropped to keep up with"
            warnings.warn(f"{message} {self._video.source}", MasktrailWarning, 2)
        run.update({"complete": True, "formats": sorted({*self._made, *formats})})
        for format in sorted(formats, key=lambda format: format == "overlay"):
            if format != "overlay":
                write_into_run(run.clip(), format, folder)
            elif not self._video.live:
                with self._open_overlay() as overlay:
                    self._draw(overlay)
        files = self._output.run_file, *(path_in_run(format, folder) for format in formats)
        return Summary(folder, len(run), run.count_objects(), files, perf_counter() - self._started, runtime)

    def _check_resumable(self, settings: dict[str, Any]) -> None:
        if self._video.live:
            raise MasktrailError("a live video cannot be resumed; choose another folder")
        if settings.get("edited"):
            raise MasktrailError(
                f"{self._output.folder} was edited in the studio, so it cannot be resumed; "
                "masktrail convert makes its files"
            )
        stored = settings.get("job", {})
        for name, value in self._job.items():
            if stored.get(name) != value:
                was = f" ({stored[name]})" if isinstance(stored.get(name), str | float) else ""
                raise MasktrailError(
                    f"{self._output.folder} cannot be resumed: it was not made with the same {name}{was}; "
                    "--overwrite replaces it"
                )

    def _start(self, frame: Frame, settings: dict[str, Any]) -> None:
        video, file = self._video, self._output.run_file
        draws_live = video.live and "overlay" in self._output.formats
        media = str(video.path.resolve()) if video.path else None
        with staged(file) as new:
            with Run.create(new, {"name": video.name, "media": media, "job": self._job}) as run:
                run.update({"complete": False, "formats": ["overlay"] * draws_live, **settings}, frame)
            self._output.remove(self._made)
            # SQLite would apply a killed run's journal to the new file.
            file.with_name(f"{file.name}-journal").unlink(missing_ok=True)
        self._made, self._run = [], self._resources.enter_context(Run(file))
        if draws_live:
            self._live_overlay = self._resources.enter_context(self._open_overlay())

    def _open_overlay(self) -> OverlayWriter:
        return OverlayWriter(path_in_run("overlay", self._output.folder), self.annotate)

    def _draw(self, overlay: OverlayWriter) -> None:
        for frame, picture in zip(self.run.frames(), self._video.pictures(self._span), strict=False):
            overlay.write(picture, frame)
            self.report("drawing", frame.index)


def bytes_of(path: Path | None) -> int | None:
    """Tells two files of one name apart, and stays the same when a file is moved."""
    return path.stat().st_size if path and path.is_file() else None
