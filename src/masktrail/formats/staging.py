"""Outputs appear whole or not at all, and replace only what they should."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory

from masktrail.core import MasktrailError

_CLUTTER = ".DS_Store", "Thumbs.db", "desktop.ini"


def check_replaceable(path: Path, patterns: Sequence[str], inputs: set[Path], overwrite: bool) -> None:
    """Refuse unless `path` is free or, with `overwrite`, is an earlier output whose files match `patterns`."""
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return
    if not overwrite:
        raise MasktrailError(f"{path} exists; pass --overwrite to replace it")
    target = path.resolve()
    for source in inputs:
        if source.resolve().is_relative_to(target):
            raise MasktrailError(f"{path} cannot be replaced, because the input {source} would be lost")
    for folder, _, names in os.walk(path):
        for file in (Path(folder, name) for name in names if name not in _CLUTTER):
            if not any(fnmatch(file.relative_to(path).as_posix(), pattern) for pattern in patterns):
                raise MasktrailError(
                    f"{path} cannot be replaced, because {file} is not part of such an output"
                )


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A place to write a file or folder, which is moved to `path` if the block ends well."""
    target = path.resolve()
    # On the same disk, so that the move is a rename, but without making folders that a failure would leave.
    home = next(folder for folder in (target, *target.parents) if folder.is_dir())
    try:
        with TemporaryDirectory(prefix=".masktrail-", dir=home) as scratch:
            new, old = Path(scratch, f"new{target.suffix}"), Path(scratch, "old")
            yield new
            if home == target:
                # The folder itself stays: it may be a mount point or someone's working directory.
                old.mkdir()
                for entry in set(target.iterdir()) - {Path(scratch)}:
                    entry.rename(old / entry.name)
                for entry in list(new.iterdir()):
                    entry.rename(target / entry.name)
                return
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.exists() and new.is_dir():
                target.rename(old)
            new.replace(target)
    except OSError as error:
        if error.filename is None or ".masktrail-" in str(error.filename):
            raise MasktrailError(f"{path}: {error.strerror or error}") from error
        raise
