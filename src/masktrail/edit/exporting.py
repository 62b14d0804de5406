"""Making a run's files, and the command that trains on it."""

import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from masktrail.core import Frame, MasktrailError, Replay
from masktrail.edit.watch import Watch
from masktrail.formats import WRITABLE, path_in_run, write_into_run
from masktrail.formats.registry import chosen
from masktrail.store import EditableRun

FORMATS = tuple(name for name in WRITABLE if name != "run")


def export(run: EditableRun, format: str, watch: Watch) -> Path:
    """Write a format into the run's folder, in place of what was made of the run in that format before."""
    format, folder, clip, total = chosen(format, FORMATS), run.path.parent, run.clip(), len(run)
    made, path = run.settings.get("formats", []), path_in_run(format, folder)
    if not run.ids():
        raise MasktrailError("there is nothing to export yet: the run has no object")
    if path.exists() and format not in made:
        raise MasktrailError(f"{path} was not made from this run, so it is left alone; move it away first")

    def frames() -> Iterator[Frame]:
        for done, frame in enumerate(clip.frames, 1):
            if watch.stopped:
                raise MasktrailError("the export was stopped")
            watch.report("exporting", done, total)
            yield frame

    run.update({"formats": sorted({*made, format})})
    write_into_run(replace(clip, frames=Replay(frames)), format, folder)
    run.update({"exported at": run.settings.get("exported at", {}) | {format: run.version}})
    return path


def exported(run: EditableRun) -> dict[str, Path]:
    """By format, the files and folders that were made of a run and lie in its folder."""
    folder = run.path.parent.resolve()
    paths = {
        format: path_in_run(format, folder) for format in FORMATS if format in run.settings.get("formats", ())
    }
    return {format: path for format, path in paths.items() if path.exists() and not path.is_symlink()}


def outdated(run: EditableRun) -> dict[str, Path]:
    """Those of `exported` that do not show the run as it is now."""
    versions = run.settings.get("exported at", {})
    return {
        format: path for format, path in exported(run).items() if versions.get(format, [0, 0]) != run.version
    }


def training_command(run: EditableRun) -> str:
    folder = run.path.parent.resolve()
    return shlex.join(["masktrail", "train", "ht-vis", "--data", str(folder), "-o", f"{folder}-model"])
