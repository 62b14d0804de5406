"""One video's work, and whether it is still to do."""

import hashlib
import time
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from masktrail.batch.outcome import Outcome
from masktrail.batch.work import Work
from masktrail.core import MasktrailError, MasktrailWarning
from masktrail.formats import path_in_run
from masktrail.models.hub import WEIGHTS
from masktrail.results import Output
from masktrail.results.recorder import bytes_of
from masktrail.store import Run

_MARK = "batch"
"""The setting that a run gets once it and its files are made: digests of what from, and the warnings."""


@dataclass(frozen=True)
class Task:
    """`prompts` is the file or folder that holds this video's prompts, if `work` does not.

    `weights` is the `digest_of_model`.
    """

    work: Work
    video: Path
    output: Output
    weights: str | None
    prompts: Path | None = None

    @property
    def folder(self) -> Path:
        return Path(self.output.folder)

    def finished(self) -> Outcome | None:
        """The outcome, if what an earlier batch left settles it. That takes no model."""
        with suppress(MasktrailError, OSError), Run.open(self.folder) as run:
            settings = run.settings
            mark = settings.get(_MARK, {})
            has_files = all(path_in_run(format, self.folder).exists() for format in self.output.formats)
            if settings.get("edited"):
                return self._outcome(run, "skipped", ["it was edited in the studio, and is left as it is"])
            if self.output.resume and mark.get("weights", self.weights) != self.weights:
                return self.failed(f"{self.folder} was made with other weights; --overwrite replaces it")
            if self.output.resume and has_files and mark.get("digest") == self._digest():
                return self._outcome(run, "skipped", mark["notes"])
        return None

    def run(self, session: Any) -> Outcome:
        """Do the work. Whatever goes wrong with it is in the outcome."""
        started, resumes = time.perf_counter(), self.output.resume and self.output.run_file.exists()
        try:
            with warnings.catch_warnings(record=True, action="default", category=MasktrailWarning) as caught:
                self.work.run(session, self.video, self.prompts, self.output)
            notes = [str(each.message) for each in caught if each.category is MasktrailWarning]
            with Run.open(self.folder) as run:
                run.update({_MARK: {"digest": self._digest(), "weights": self.weights, "notes": notes}})
                outcome = self._outcome(run, "resumed" if resumes else "done", notes)
        except Exception as error:
            return self.failed(str(error) if isinstance(error, MasktrailError | OSError) else repr(error))
        return replace(outcome, seconds=time.perf_counter() - started)

    def failed(self, cause: str) -> Outcome:
        return Outcome(self.video, self.folder, "failed", notes=(cause,))

    def again(self) -> "Task":
        """The task after its worker has died. A run that is to be replaced may not have been yet."""
        with suppress(MasktrailError), Run.open(self.folder) as run:
            if run.settings.get("complete") is False:
                return replace(self, output=replace(self.output, resume=True, overwrite=False))
        return self

    def _outcome(self, run: Run, status: Any, notes: list[str]) -> Outcome:
        counts = run.settings.get("counts", {})
        return Outcome(
            self.video, self.folder, status, len(run), run.count_objects(), counts, 0, tuple(notes)
        )

    def _digest(self) -> str:
        facts = [self.work.describe(), bytes_of(self.video), self.video.is_dir() and _contents(self.video)]
        return hashlib.sha256(ascii([*facts, self.prompts and _contents(self.prompts)]).encode()).hexdigest()


def digest_of_model(model: object) -> str | None:
    """Changes when a model's folder is trained or exported anew, which its name does not show."""
    if not (isinstance(model, str | Path) and Path(model).is_dir()):
        return None
    digest = hashlib.sha256()
    for file in sorted(Path(model).iterdir()):
        if file.name == WEIGHTS or file.suffix in (".weights", ".bin"):
            with file.open("rb") as content:
                digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()


def _contents(path: Path) -> list[tuple[str, int, int]]:
    """Changes when a file changes, or one in a folder."""
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
