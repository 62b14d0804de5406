"""Where a run goes, and what may be replaced there."""

import hashlib
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from masktrail.core import MasktrailError
from masktrail.formats import WRITABLE, path_in_run, replacing
from masktrail.formats.registry import chosen
from masktrail.store import RUN_FILE


@dataclass(frozen=True)
class Output:
    """A run folder, and the `formats` to make from the stored run once it is complete."""

    folder: str | Path
    formats: Sequence[str] = ("overlay", "jsonl")
    resume: bool = False
    overwrite: bool = False

    def __post_init__(self) -> None:
        if self.resume and self.overwrite:
            raise MasktrailError("choose one of --resume and --overwrite")
        names = [self.formats] if isinstance(self.formats, str) else self.formats
        formats = dict.fromkeys(chosen(name, WRITABLE) for name in names)
        object.__setattr__(self, "formats", tuple(name for name in formats if name != "run"))

    @classmethod
    def of(cls, output: "Output | str | Path") -> "Output":
        return output if isinstance(output, Output) else cls(output)

    @property
    def run_file(self) -> Path:
        return Path(self.folder, RUN_FILE)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other processes from writing this run. The lock is outside the folder, which may not exist."""
        name = hashlib.sha256(os.fsencode(Path(self.folder).resolve())).hexdigest()[:16]
        try:
            lock = FileLock(user_cache_path("masktrail") / "locks" / name).acquire(blocking=False)
        except Timeout:
            raise MasktrailError(f"{self.folder} is being written by another masktrail process") from None
        with lock:
            yield

    def check_free(self) -> None:
        """Refuse a folder that cannot be written, or that holds a run which is to be left alone."""
        home = nearest_folder(Path(self.folder), "a run")
        if not os.access(home, os.W_OK):
            raise MasktrailError(f"{home} cannot be written to")
        if self.run_file.exists() and not (self.resume or self.overwrite):
            raise MasktrailError(
                f"{self.folder} holds a run; pass --resume to go on, or --overwrite to replace it"
            )

    def check_files(self, made: Sequence[str], video: Path | None) -> None:
        """Refuse if replacing the formats, or those that an earlier run here `made`, would cost a file."""
        for format in {*self.formats, *made}:
            path = path_in_run(format, self.folder)
            replacing.check_free(path, [video] if video else [], self.overwrite or format in made)
            replacing.check_ours(path)

    def remove(self, formats: Sequence[str]) -> None:
        """Delete files that were made from a run which is being replaced."""
        for path in (path_in_run(format, self.folder) for format in formats):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)


def nearest_folder(folder: Path, content: str) -> Path:
    """`folder`, or the nearest one above it that exists. A file in the way of the `content` is refused."""
    home = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    if not home.is_dir():
        raise MasktrailError(f"{home} is a file, and {content} needs a folder")
    return home
