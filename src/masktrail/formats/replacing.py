"""What an output may replace: files of the same names, and the rest of an earlier output. Nothing else.

A PNG says within itself that masktrail wrote it, since the DAVIS tools take every file in a folder for a
frame. The other files of an output folder are listed in a hidden file.
"""

import os
from collections.abc import Collection
from pathlib import Path

from masktrail.core import MasktrailError
from masktrail.formats.png import is_signed

_LIST = ".masktrail"
_CLUTTER = _LIST, ".DS_Store", "Thumbs.db", "desktop.ini"


def check_free(path: Path, inputs: Collection[Path], overwrite: bool) -> None:
    """Refuse a `path` that is taken, unless it is to be overwritten and holds none of the `inputs`."""
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return
    if not (path.is_dir() or path.is_file()):
        raise MasktrailError(f"{path} is not a file or a folder")
    target = path.resolve()
    if source := next((source for source in inputs if source.resolve().is_relative_to(target)), None):
        raise MasktrailError(f"{path} cannot be replaced, because the input {source} would be lost")
    if not overwrite:
        raise MasktrailError(f"{path} exists; pass --overwrite to replace it")


def check_ours(path: Path, spared: Collection[str] = (), skipped: str | None = None) -> None:
    """Refuse a folder that holds a file which masktrail did not write, but for the names in `spared`."""
    earlier = os.fsdecode((path / _LIST).read_bytes()).splitlines() if (path / _LIST).is_file() else []
    for name in sorted(_names(path, skipped).difference(spared, earlier)):
        if not is_signed(path / name):
            raise MasktrailError(
                f"{path} cannot be replaced, because {path / name} would be lost; choose another folder"
            )


def claim(new: Path, path: Path) -> None:
    """Mark the finished folder `new` as an output, and refuse if putting it at `path` would lose a file."""
    names = _names(new, skipped=None)
    check_ours(path, names, skipped=new.parent.name)
    if unsigned := sorted(name for name in names if not is_signed(new / name)):
        (new / _LIST).write_bytes(os.fsencode("\n".join(unsigned)))


def _names(folder: Path, skipped: str | None) -> set[str]:
    """Every file and link below `folder`, outside the subfolder `skipped`."""
    paths = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    relative = (path.relative_to(folder) for path in paths if path.name not in _CLUTTER)
    return {path.as_posix() for path in relative if path.parts[0] != skipped}
